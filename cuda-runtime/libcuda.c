/* libcuda.so.1 has no code of its own. The driver API lives in the library that it depends on, so
 * that both interfaces share one state. */
typedef int nothing_of_its_own;
