; A prototype or an `extern` declaration is a reference.

(function_definition declarator: (_) @declarator) @function

(preproc_def name: (_) @name) @macro
(preproc_function_def name: (_) @name parameters: (_) @parameters) @macro

(struct_specifier name: (_) @name body: (_)) @type
(union_specifier name: (_) @name body: (_)) @type
(enum_specifier name: (_) @name body: (_)) @type
(type_definition declarator: (_) @declarator) @type

(field_declaration declarator: (_) @declarator) @field
(enumerator name: (_) @name) @field
((declaration declarator: (init_declarator) @declarator) @field (#set! outside "function"))
((declaration . type: (_) declarator: [(identifier) (array_declarator)] @declarator) @field (#set! outside "function"))
((declaration
   .
   (storage_class_specifier) @_storage
   declarator: [(identifier) (array_declarator) (pointer_declarator declarator: (identifier))] @declarator) @field
 (#eq? @_storage "static")
 (#set! outside "function"))
((declaration . type: (_) declarator: (pointer_declarator declarator: (identifier)) @declarator) @field
 (#set! outside "function"))
