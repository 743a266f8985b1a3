(module_declaration name: (_) @name) @module

(class_declaration name: (_) @name) @class
(record_declaration name: (_) @name) @class
(interface_declaration name: (_) @name) @type
(enum_declaration name: (_) @name) @type
(annotation_type_declaration name: (_) @name) @annotation

(method_declaration name: (_) @name parameters: (_) @parameters) @method
(annotation_type_element_declaration name: (_) @name) @method
(constructor_declaration name: (_) @name parameters: (_) @parameters) @constructor
(compact_constructor_declaration name: (_) @name) @constructor

(field_declaration declarator: (variable_declarator name: (_) @name)) @field
(constant_declaration declarator: (variable_declarator name: (_) @name)) @field
(enum_constant name: (_) @name) @field
(record_declaration parameters: (formal_parameters (formal_parameter name: (_) @name) @field))
