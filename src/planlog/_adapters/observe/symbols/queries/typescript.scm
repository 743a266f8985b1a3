(ambient_declaration) @whole

(abstract_class_declaration name: (_) @name) @class
(interface_declaration name: (_) @name) @type
(type_alias_declaration name: (_) @name) @type
(enum_declaration name: (_) @name) @type
(internal_module name: (_) @name) @module
(module name: (identifier) @name) @module

(public_field_definition name: (_) @name) @field
(enum_body [(property_identifier) @name @field (enum_assignment name: (_) @name) @field])
(interface_body (property_signature name: (_) @name) @property)
(type_alias_declaration value: (object_type (property_signature name: (_) @name) @property))

(public_field_definition
  name: (_) @name
  value: [(arrow_function parameter: (_) @parameters) (_ parameters: (_) @parameters)]) @method

; The signatures of an overload are left out: the body that follows them is the definition.
(interface_body (method_signature name: (_) @name parameters: (_) @parameters) @method)
(abstract_method_signature name: (_) @name parameters: (_) @parameters) @method
(ambient_declaration (function_signature name: (_) @name parameters: (_) @parameters) @function)
