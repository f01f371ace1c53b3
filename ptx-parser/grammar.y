/* The grammar of PTX 9.2. Which instructions are legal is the business of forms.def. */
%require "3.8"
%define api.pure full
%define api.prefix {ptx_grammar_}
%define api.location.type {source_loc}
%define parse.error custom
%locations
%param {struct parser *p}
%expect 0

%code requires {
#include "ptx-parser/parser.h"
}

%code provides {
int ptx_grammar_lex(PTX_GRAMMAR_STYPE *value, source_loc *loc, struct parser *p);
}

%code {
#pragma GCC diagnostic ignored "-Wunused-but-set-variable" /* Bison's own count of errors */
/* GCC would keep a part of $$ in a register, and each reduction would stall on joining it again. */
#ifndef __clang__
#pragma GCC optimize("no-tree-sra")
#endif
#define YYLLOC_DEFAULT(current, rhs, count) ((current) = YYRHSLOC(rhs, (count) ? 1 : 0))
#define PUSH(value) VEC_PUSH(p->scratch, &p->values, value)

static void ptx_grammar_error(const source_loc *loc, struct parser *p, const char *message)
{
    (void)message; /* Bison comes here only when its stack is full */
    parser_error(p, *loc, "this is nested too deeply");
}

static struct word join(struct parser *p, struct word a, struct word b)
{
    /* No instruction is this long, and cutting it keeps the work linear. */
    if (a.length > 1000)
        return a;
    const char *text = arena_printf(p->scratch, "%.*s%.*s", a.length, a.start, b.length, b.start);
    return (struct word){text, a.length + b.length};
}

static enum ptx_linkage linkage_of(struct word word)
{
    return word_is(word, ".extern")    ? PTX_LINKAGE_EXTERN
           : word_is(word, ".visible") ? PTX_LINKAGE_VISIBLE
           : word_is(word, ".weak")    ? PTX_LINKAGE_WEAK
                                       : PTX_LINKAGE_COMMON;
}
}

%union {
    struct word word;
    struct value value;
    uint64_t number;
}

%token <word> NAME "a name" CALL "'call'" DOTTED "a modifier" NUMBER "a number" STRING "a string"
%token <word> SPACE "a state space" LINKAGE "a linkage" ALIAS "'.alias'" '_'
%token VERSION "'.version'" TARGET "'.target'" ADDRESS_SIZE "'.address_size'"
%token FILE_DIRECTIVE "'.file'" LOC "'.loc'" PRAGMA "'.pragma'" ENTRY "'.entry'" FUNC "'.func'"
%token ALIGN "'.align'" ATTRIBUTE "'.attribute'" BRANCH_TARGETS "'.branchtargets'"
%token CALL_TARGETS "'.calltargets'" CALL_PROTOTYPE "'.callprototype'"
%token LEFT_SHIFT "'<<'" RIGHT_SHIFT "'>>'" LESS_OR_EQUAL "'<='" GREATER_OR_EQUAL "'>='"
%token IS_EQUAL "'=='" IS_UNEQUAL "'!='" LOGICAL_AND "'&&'" LOGICAL_OR "'||'"

%type <word> identifier spelling call_spelling modifier parameter_name
%type <value> expression operand name guard call_operand sink
%type <number> integer mark

/* A prototype needs no semicolon, and takes the pragmas that follow it. */
%precedence PROTOTYPE
%precedence PRAGMA

%right '?' ':'
%left LOGICAL_OR
%left LOGICAL_AND
%left '|'
%left '^'
%left '&'
%left IS_EQUAL IS_UNEQUAL
%left '<' '>' LESS_OR_EQUAL GREATER_OR_EQUAL
%left LEFT_SHIFT RIGHT_SHIFT
%left '+' '-'
%left '*' '/' '%'
%precedence UNARY

%%

module: VERSION NUMBER { set_version(p, $2, @2); } TARGET targets items;

targets: NAME { add_target(p, $1, @1); } | targets ',' NAME { add_target(p, $3, @3); };

items: %empty | items item;

item: TARGET targets
    | ADDRESS_SIZE integer { if (!set_address_size(p, $2, @2)) YYABORT; }
    | file
    | pragma
    | ALIAS identifier ',' identifier ';' { add_alias(p, $2, $4, @2); }
    | linkage variables
    | linkage header { end_declared_function(p); }
    | linkage header ';' { end_declared_function(p); }
    | linkage header '{' { begin_body(p); } statements '}' { end_body(p, @6); }
    | error { YYABORT; }
    ;

linkage: %empty { p->linkage = PTX_LINKAGE_INTERNAL; } | LINKAGE { p->linkage = linkage_of($1); };

identifier: NAME | CALL;

integer: NUMBER { $$ = integer_of(p, value_of_number(p, $1, @1)); };

file: FILE_DIRECTIVE integer STRING file_details { add_file(p, $2, $3); };
file_details: %empty | file_details ',' integer;

pragma: PRAGMA pragma_texts ';';
pragma_texts: STRING { add_pragma(p, $1); } | pragma_texts ',' STRING { add_pragma(p, $3); };

/* ---- Variables ---- */

variables: declaration declarators ';';
declaration: SPACE { begin_declaration(p, $1); } attributes
    | ALIGN integer SPACE { begin_declaration(p, $3); set_alignment(p, $2, @2); } attributes
    ;

attributes: attribute | attributes attribute;
attribute: DOTTED { add_attribute(p, $1, @1); }
    | SPACE { add_attribute(p, $1, @1); }
    | ALIGN integer { set_alignment(p, $2, @2); }
    | ATTRIBUTE '(' properties ')'
    ;
properties: property | properties ',' property;
property: DOTTED { add_attribute(p, $1, @1); } | DOTTED '(' integer ',' integer ')';

declarators: declarator | declarators ',' declarator;
declarator: identifier '<' integer '>' { declare_range(p, $1, $3, @1); }
    | identifier dimensions { declare_name(p, $1, false, @1); }
    | identifier dimensions '=' { begin_initialiser(p, declare_name(p, $1, true, @1)); }
      initialiser { end_initialiser(p); }
    ;

dimensions: %empty { p->declaration.dimension_count = 0; }
    | dimensions '[' ']' { add_dimension(p, 0, @2); }
    | dimensions '[' expression ']' { add_dimension(p, integer_of(p, $3), @2); }
    ;

initialiser: expression { add_initial_value(p, $1); }
    | open_list '}' { close_initialiser_list(p); }
    | open_list initialisers '}' { close_initialiser_list(p); }
    | open_list fields '}' { close_initialiser_list(p); }
    ;
open_list: '{' { open_initialiser_list(p, @1); };
initialisers: initialiser | initialisers ',' initialiser;
fields: field | fields ',' field; /* of a texture, sampler or surface */
field: NAME '=' NAME { set_reference_field(p, $1, $3, @1); }
    | NAME '=' NUMBER { set_reference_field(p, $1, $3, @1); }
    ;

/* ---- Functions ---- */

header: ENTRY { begin_header(p, true, @1); } identifier { name_header(p, $3, @3); }
      parameters tunings %prec PROTOTYPE
    | FUNC { begin_header(p, false, @1); } function_attribute parameters
      identifier { name_header(p, $5, @5); } parameters tunings %prec PROTOTYPE
    ;
function_attribute: %empty | ATTRIBUTE '(' DOTTED '(' integer ',' integer ')' ')';

parameters: %empty | '(' ')' | '(' parameter_list ')';
parameter_list: parameter | parameter_list ',' parameter;
parameter: declaration parameter_name dimensions { declare_parameter(p, $2, @2); };
parameter_name: identifier | '_';

tunings: %empty
    | tunings pragma
    | tunings DOTTED mark { add_tuning(p, $2, $3, @2); }
    | tunings DOTTED mark numbers { add_tuning(p, $2, $3, @2); }
    ;
numbers: NUMBER { PUSH(value_of_number(p, $1, @1)); }
    | numbers ',' NUMBER { PUSH(value_of_number(p, $3, @3)); }
    ;

/* ---- Statements ---- */

statements: %empty | statements statement;

statement: linkage variables
    | linkage FUNC { begin_header(p, false, @2); } parameters NAME { name_header(p, $5, @5); }
      parameters tunings ';' { end_declared_function(p); }
    | TARGET targets
    | file
    | pragma
    | LOC integer integer integer { begin_line(p, $2, $3, $4); } line_details { end_line(p); }
    | identifier ':' { add_label(p, $1, @1); }
    | identifier ':' BRANCH_TARGETS mark names ';'
      { add_targets(p, BOUND_BRANCH_TARGETS, $1, close_list(p, PTX_OPERAND_LIST, $4, @1)); }
    | identifier ':' CALL_TARGETS mark names ';'
      { add_targets(p, BOUND_CALL_TARGETS, $1, close_list(p, PTX_OPERAND_LIST, $4, @1)); }
    | identifier ':' CALL_PROTOTYPE { begin_header(p, false, @3); } parameters '_'
      { name_header(p, $1, @1); } parameters tunings ';' { end_prototype(p, $1, @1); }
    | '{' { if (!open_scope(p, @1)) YYABORT; } statements '}' { close_scope(p); }
    | spelling operands ';' { add_instruction(p, NULL, $1, @1); }
    | guard spelling operands ';' { add_instruction(p, &$1, $2, @2); }
    | call_spelling call_operands ';' { add_instruction(p, NULL, $1, @1); }
    | guard call_spelling call_operands ';' { add_instruction(p, &$1, $2, @2); }
    | ';'
    | error ';' { p->values.count = 0; yyerrok; }
    ;

/* function_name and inlined_at say where an inlined line was called from. */
line_details: %empty
    | line_details ',' NAME NAME { set_line_function(p, $4, 0); }
    | line_details ',' NAME NAME '+' integer { set_line_function(p, $4, $6); }
    | line_details ',' NAME DOTTED '+' integer { set_line_function(p, $4, $6); }
    | line_details ',' NAME integer integer integer { set_line_caller(p, $4, $5, $6); }
    ;

guard: '@' name { $$ = $2; } | '@' '!' name { $$ = apply_unary(p, '!', $3, @2); };

spelling: NAME | spelling modifier { $$ = join(p, $1, $2); };
call_spelling: CALL | call_spelling modifier { $$ = join(p, $1, $2); };
modifier: DOTTED | SPACE | LINKAGE | ALIAS;

/* Where the items of a list start among the open ones. */
mark: %empty { $$ = p->values.count; };

name: identifier { $$ = value_of_name(p, $1, @1); };
names: name { PUSH($1); } | names ',' name { PUSH($3); };

operands: %empty | operand_list;
operand_list: operand { PUSH($1); } | operand_list ',' operand { PUSH($3); };

sink: '_' { $$ = (struct value){{PTX_OPERAND_SINK, PTX_WHOLE, .loc = @1}}; };

operand: expression
    | sink
    | sink '|' name { $$ = apply_binary(p, '|', $1, $3); }
    | expression '|' sink { $$ = apply_binary(p, '|', $1, $3); }
    | '{' mark operand_list '}' { $$ = close_list(p, PTX_OPERAND_LIST, $2, @1); }
    | '{' mark operand_list '}' '|' name
      { $$ = apply_binary(p, '|', close_list(p, PTX_OPERAND_LIST, $2, @1), $6); }
    | '[' mark operand_list ']' { $$ = close_brackets(p, $2, @1); }
    | '[' mark operand_list ']' DOTTED {
        if (!word_is($5, ".unified"))
            parser_error(p, @5, "only '.unified' may follow an address");
        $$ = close_brackets(p, $2, @1);
      }
    ;

call_operands: call_operand { PUSH($1); } | call_operands ',' call_operand { PUSH($3); };
call_operand: name | '(' mark operands ')' { $$ = close_list(p, PTX_OPERAND_LIST, $2, @1); };

expression: name
    | NUMBER { $$ = value_of_number(p, $1, @1); }
    | name '[' expression ']' { $$ = apply_index(p, $1, $3); }
    | NAME '(' expression ')' { $$ = apply_function(p, (struct value){{.loc = @1}}, $1, $3); }
    | NUMBER '(' expression ')'
      { $$ = apply_function(p, value_of_number(p, $1, @1), (struct word){"", 0}, $3); }
    | '(' expression ')' { $$ = $2; }
    | '(' DOTTED ')' expression %prec UNARY { $$ = apply_cast(p, $2, $4); }
    | '+' expression %prec UNARY { $$ = apply_unary(p, '+', $2, @1); }
    | '-' expression %prec UNARY { $$ = apply_unary(p, '-', $2, @1); }
    | '!' expression %prec UNARY { $$ = apply_unary(p, '!', $2, @1); }
    | '~' expression %prec UNARY { $$ = apply_unary(p, '~', $2, @1); }
    | expression '*' expression { $$ = apply_binary(p, '*', $1, $3); }
    | expression '/' expression { $$ = apply_binary(p, '/', $1, $3); }
    | expression '%' expression { $$ = apply_binary(p, '%', $1, $3); }
    | expression '+' expression { $$ = apply_binary(p, '+', $1, $3); }
    | expression '-' expression { $$ = apply_binary(p, '-', $1, $3); }
    | expression '<' expression { $$ = apply_binary(p, '<', $1, $3); }
    | expression '>' expression { $$ = apply_binary(p, '>', $1, $3); }
    | expression '&' expression { $$ = apply_binary(p, '&', $1, $3); }
    | expression '^' expression { $$ = apply_binary(p, '^', $1, $3); }
    | expression '|' expression { $$ = apply_binary(p, '|', $1, $3); }
    | expression LEFT_SHIFT expression { $$ = apply_binary(p, SHIFT_LEFT, $1, $3); }
    | expression RIGHT_SHIFT expression { $$ = apply_binary(p, SHIFT_RIGHT, $1, $3); }
    | expression LESS_OR_EQUAL expression { $$ = apply_binary(p, AT_MOST, $1, $3); }
    | expression GREATER_OR_EQUAL expression { $$ = apply_binary(p, AT_LEAST, $1, $3); }
    | expression IS_EQUAL expression { $$ = apply_binary(p, EQUAL, $1, $3); }
    | expression IS_UNEQUAL expression { $$ = apply_binary(p, UNEQUAL, $1, $3); }
    | expression LOGICAL_AND expression { $$ = apply_binary(p, BOTH, $1, $3); }
    | expression LOGICAL_OR expression { $$ = apply_binary(p, EITHER, $1, $3); }
    | expression '?' expression ':' expression { $$ = apply_choice(p, $1, $3, $5); }
    ;

%%

static int yyreport_syntax_error(const yypcontext_t *context, struct parser *p)
{
    enum { MOST_LISTED = 4, MOST_QUOTED = 40 };
    yysymbol_kind_t expected[MOST_LISTED];
    int count = yypcontext_expected_tokens(context, expected, MOST_LISTED);

    struct text message = {p->scratch};
    if (yypcontext_token(context) == YYSYMBOL_YYEOF)
        text_puts(&message, "unexpected end of file");
    else
        text_printf(&message, "unexpected '%.*s'", (int)min_u64(p->token.length, MOST_QUOTED),
                    p->token.start);
    for (int i = 0; i < count; i++)
        text_printf(&message, "%s%s", !i ? "; expected " : i + 1 < count ? ", " : " or ",
                    yysymbol_name(expected[i]));
    parser_error(p, *yypcontext_location(context), "%s", message.data);
    p->has_syntax_error = true;
    return 0;
}
