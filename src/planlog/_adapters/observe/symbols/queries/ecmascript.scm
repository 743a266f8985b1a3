; What JavaScript and TypeScript share.

[(export_statement) (lexical_declaration) (variable_declaration)] @whole

(class_declaration name: (_) @name) @class
(class name: (_) @name) @class

(function_declaration name: (_) @name parameters: (_) @parameters) @function
(generator_function_declaration name: (_) @name parameters: (_) @parameters) @function

(program [
  (lexical_declaration (variable_declarator name: (identifier) @name) @field)
  (variable_declaration (variable_declarator name: (identifier) @name) @field)
  (export_statement (_ (variable_declarator name: (identifier) @name) @field))
])

(variable_declarator name: (identifier) @name value: (class)) @class

(variable_declarator
  name: (identifier) @name
  value: [(arrow_function parameter: (_) @parameters) (_ parameters: (_) @parameters)]) @function

(assignment_expression
  left: (member_expression property: (_) @name)
  right: [(arrow_function parameter: (_) @parameters) (_ parameters: (_) @parameters)]) @function

(pair
  key: (property_identifier) @name
  value: [(arrow_function parameter: (_) @parameters) (_ parameters: (_) @parameters)]) @method

(method_definition name: (_) @name parameters: (_) @parameters) @method
(method_definition ["get" "set"] name: (_) @name parameters: (_) @parameters) @property
((method_definition name: (_) @name parameters: (_) @parameters) @constructor
 (#eq? @name "constructor"))
