; C, and what C++ shares with it. The captures are explained in captures.go.

(function_definition declarator: (_) @name) @function
(function_definition (storage_class_specifier) @private (#eq? @private "static"))
(preproc_function_def name: (_) @name) @function

(struct_specifier name: (_) @name body: (_)) @class
(union_specifier name: (_) @name body: (_)) @class
(enum_specifier name: (_) @name body: (_)) @class
(type_definition
  type: [(struct_specifier body: (_)) (union_specifier body: (_)) (enum_specifier body: (_))] @renamed
  . declarator: (type_identifier) @name) @class
(type_definition type: [(struct_specifier !body) (type_identifier) (primitive_type) (sized_type_specifier)] . declarator: (type_identifier) @name) @class

(function_declarator declarator: (_) @declared)
(preproc_include path: (string_literal) @import.module)
(preproc_include) @declared

(comment) @comment
[(string_literal) (char_literal)] @string
