(method name: (_) @name) @function
(singleton_method name: (_) @name) @function
(class name: (_) @name) @class
(module name: (_) @name) @module
(assignment left: (constant) @name) @constant
((call method: (identifier) @_call arguments: (argument_list (string) @import)) (#any-of? @_call "require" "require_relative"))
