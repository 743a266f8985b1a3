(field_definition property: (_) @name) @field

(field_definition
  property: (_) @name
  value: [(arrow_function parameter: (_) @parameters) (_ parameters: (_) @parameters)]) @method
