; Rust. The captures are explained in captures.go.

(function_item name: (_) @name) @function
(function_signature_item name: (_) @name) @function
(macro_definition name: (_) @name) @function

(struct_item name: (_) @name) @class
(enum_item name: (_) @name) @class
(union_item name: (_) @name) @class
(trait_item name: (_) @name) @class
(source_file (type_item name: (_) @name) @class)
(impl_item type: (_) @name) @extension
(impl_item trait: (_) @base)
(trait_item bounds: (trait_bounds (_) @base))

(attribute_item) @attribute
((attribute_item) @test (#match? @test "^#\\[(\\w+::)?test\\b|^#\\[cfg\\((all\\()?test\\b"))
(mod_item body: (_)) @group

; The grammar takes what stands in a macro's braces for tokens, and much code is wrapped as in: cfg_unix! { fn … }
(source_file (macro_invocation (token_tree . "{") @items))
(declaration_list (macro_invocation (token_tree . "{") @items))

(use_declaration argument: (_) @import.path) @declared
(mod_item name: (_) @import.path !body) @declared

[(line_comment) (block_comment)] @comment
[(string_literal) (raw_string_literal) (char_literal)] @string
