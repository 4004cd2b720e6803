; TypeScript and JavaScript. The captures are explained in captures.go.

(function_declaration name: (_) @name) @function
(generator_function_declaration name: (_) @name) @function
(method_definition name: [(property_identifier) (private_property_identifier)] @name) @method
(interface_body (method_signature name: (property_identifier) @name) @function)
(abstract_method_signature name: (property_identifier) @name) @function
(variable_declarator name: (identifier) @name value: [(arrow_function) (function_expression) (generator_function)]) @function
(public_field_definition name: (_) @name value: [(arrow_function) (function_expression)]) @function
(pair key: (property_identifier) @name value: [(arrow_function body: (statement_block)) (function_expression)]) @method
(assignment_expression left: [(identifier) (member_expression)] @name right: [(arrow_function) (function_expression)]) @function
(export_statement "default" @name value: [(arrow_function) (function_expression)]) @function

; A function in a wrapper, as in: export const Button = memo((props) => …)
(export_statement
  (lexical_declaration
    (variable_declarator name: (identifier) @name value: (call_expression arguments: (arguments . [(arrow_function) (function_expression)]))) @function))

(class_declaration name: (_) @name) @class
(abstract_class_declaration name: (_) @name) @class
(variable_declarator name: (identifier) @name value: (class)) @class
(interface_declaration name: (_) @name) @class
(enum_declaration name: (_) @name) @class
(type_alias_declaration name: (_) @name) @class
(extends_clause value: (_) @base)
(implements_clause (_) @base)
(extends_type_clause type: (_) @base)

[(export_statement) (lexical_declaration) (variable_declaration)] @wrapper
(decorator) @attribute
(function_signature name: (_) @declared)
(class_body (method_signature name: (_) @declared))
(function_expression name: (_) @declared)
(pair key: (property_identifier) @declared)
(property_signature name: (_) @declared)

(import_statement) @declared
(export_clause) @declared
(import_statement (import_clause (identifier) @import.default) source: (_) @import.module)
(import_statement (import_clause (namespace_import (identifier) @import.name)) source: (_) @import.module)
(import_statement (import_clause (named_imports) @import.members) source: (_) @import.module)
(export_statement (export_clause) @import.members source: (_) @import.module)
(export_statement "*" @import.name source: (_) @import.module)
(export_statement (namespace_export (identifier) @import.name) source: (_) @import.module)
(variable_declarator
  name: [(identifier) @import.name (object_pattern) @import.members] @declared
  value: (call_expression function: (identifier) @_call arguments: (arguments . (string) @import.module))
  (#eq? @_call "require"))

(comment) @comment
[(string_fragment) (regex)] @string
