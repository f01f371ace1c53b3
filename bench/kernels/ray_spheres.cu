#include "portable.cuh"

struct Vector { float x, y, z; };
struct Sphere { Vector centre; float radius; Vector colour; float mirror; };

DEVICE Vector operator+(Vector a, Vector b) { return {a.x + b.x, a.y + b.y, a.z + b.z}; }
DEVICE Vector operator-(Vector a, Vector b) { return {a.x - b.x, a.y - b.y, a.z - b.z}; }
DEVICE Vector operator*(Vector a, float k) { return {a.x * k, a.y * k, a.z * k}; }
DEVICE float dot(Vector a, Vector b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
DEVICE Vector unit(Vector a) { return a * (1.0f / sqrtf(dot(a, a))); }

// The nearest sphere that the ray enters, or -1.
DEVICE int trace(const Sphere *spheres, int n, Vector origin, Vector direction, float &distance) {
  int nearest = -1;
  distance = 1e30f;
  for (int i = 0; i < n; i++) {
    Vector offset = spheres[i].centre - origin;
    float along = dot(offset, direction);
    if (along <= 0) continue;
    float room = spheres[i].radius * spheres[i].radius - dot(offset, offset) + along * along;
    if (room <= 0) continue;
    float entry = along - sqrtf(room);
    if (entry > 0 && entry < distance) distance = entry, nearest = i;
  }
  return nearest;
}

// Diffuse light with shadows, and mirror reflections up to `bounces` deep.
KERNEL ray_spheres(const Sphere *__restrict__ spheres, int n, float4 *__restrict__ image, int width, int height,
                   int bounces) {
  int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x >= width || y >= height) return;
  const Vector light = {0.48f, 0.64f, -0.6f};
  Vector origin = {0, 0, 0}, colour = {0, 0, 0};
  Vector direction = unit({(x + 0.5f) / width - 0.5f, 0.5f - (y + 0.5f) / height, 0.8f});
  float weight = 1, distance;
  for (int bounce = 0; bounce < bounces; bounce++) {
    int hit = trace(spheres, n, origin, direction, distance);
    if (hit < 0) {
      colour = colour + Vector{0.4f, 0.6f, 0.9f} * (weight * (0.6f + 0.4f * direction.y));
      break;
    }
    Sphere sphere = spheres[hit];
    origin = origin + direction * distance;
    Vector normal = unit(origin - sphere.centre);
    origin = origin + normal * 0.01f;
    float lit = dot(normal, light);
    if (lit <= 0 || trace(spheres, n, origin, light, distance) >= 0) lit = 0;
    colour = colour + sphere.colour * (weight * (1 - sphere.mirror) * (0.1f + 0.9f * lit));
    if (sphere.mirror == 0) break;
    weight *= sphere.mirror;
    direction = direction - normal * (2 * dot(direction, normal));
  }
  image[y * width + x] = make_float4(colour.x, colour.y, colour.z, 1);
}
