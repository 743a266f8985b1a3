(mod_item name: (_) @name) @module
(macro_definition name: (_) @name) @macro
(impl_item type: (_) @name) @scope

(struct_item name: (_) @name) @type
(enum_item name: (_) @name) @type
(union_item name: (_) @name) @type
(trait_item name: (_) @name) @type
(type_item name: (_) @name) @type
(associated_type name: (_) @name) @type

(field_declaration name: (_) @name) @field
(enum_variant name: (_) @name) @field
(const_item name: (_) @name) @field
(static_item name: (_) @name) @field

(function_item name: (_) @name parameters: (_) @parameters) @function
((function_item name: (_) @name parameters: (_) @parameters) @method (#set! in "scope"))
((function_item name: (_) @name parameters: (_) @parameters) @method (#set! in "type"))
((function_signature_item name: (_) @name parameters: (_) @parameters) @method (#set! in "type"))
