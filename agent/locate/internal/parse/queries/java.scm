; Java. The captures are explained in captures.go.

(method_declaration name: (_) @name) @function
(constructor_declaration name: (_) @name) @function
(compact_constructor_declaration name: (_) @name) @function

(class_declaration name: (_) @name) @class
(interface_declaration name: (_) @name) @class
(enum_declaration name: (_) @name) @class
(record_declaration name: (_) @name) @class
(annotation_type_declaration name: (_) @name) @class
(superclass (_) @base)
(super_interfaces (type_list (_) @base))
(extends_interfaces (type_list (_) @base))

(package_declaration [(identifier) (scoped_identifier)] @package) @declared
(import_declaration [(identifier) (scoped_identifier)] @import.path (asterisk)? @import.name) @declared

[(line_comment) (block_comment)] @comment
[(string_literal) (character_literal)] @string
