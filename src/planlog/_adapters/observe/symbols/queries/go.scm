[(type_declaration "type" . [(type_spec) (type_alias)]) (const_declaration "const" . (const_spec))
 (var_declaration "var" . (var_spec))] @whole

(function_declaration name: (_) @name parameters: (_) @parameters) @function

(method_declaration
  receiver: (parameter_list (parameter_declaration type: (_) @owner))
  name: (_) @name
  parameters: (_) @parameters) @method

(method_elem name: (_) @name parameters: (_) @parameters) @method

(type_spec name: (_) @name) @type
(type_alias name: (_) @name) @type

(field_declaration (field_identifier) @name) @field
((const_spec (identifier) @name) @field (#set! outside "function"))
((var_spec (identifier) @name) @field (#set! outside "function"))
