; What JSX adds to typescript.scm.

(jsx_text) @string
