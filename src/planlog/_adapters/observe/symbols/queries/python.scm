(class_definition name: (identifier) @name) @class

(function_definition name: (identifier) @name parameters: (_) @parameters) @function

((function_definition name: (identifier) @name parameters: (_) @parameters) @method
 (#set! in "class"))

((function_definition name: (identifier) @name parameters: (_) @parameters) @constructor
 (#eq? @name "__init__")
 (#set! in "class"))

((decorated_definition
   (decorator [(identifier) (attribute)] @_decorator)
   definition: (function_definition name: (identifier) @name parameters: (_) @parameters) @property)
 (#match? @_decorator "^(property|(functools[.])?cached_property)$|[.](getter|setter|deleter)$")
 (#set! in "class"))

((assignment left: [(identifier) @name (pattern_list (identifier) @name) (tuple_pattern (identifier) @name)]) @field
 (#set! outside "function"))

(type_alias_statement left: (type [(identifier) @name (generic_type (identifier) @name)])) @type
