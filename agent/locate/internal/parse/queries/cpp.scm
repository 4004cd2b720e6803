; What C++ adds to c.scm.

(class_specifier name: (_) @name body: (_)) @class
(base_class_clause [(type_identifier) (qualified_identifier) (template_type)] @base)
(template_declaration) @wrapper

(raw_string_literal) @string
