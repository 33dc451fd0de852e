(function_definition name: (_) @name) @function
(method_declaration name: (_) @name) @method
(class_declaration name: (_) @name) @class
(interface_declaration name: (_) @name) @interface
(trait_declaration name: (_) @name) @trait
(enum_declaration name: (_) @name) @enum
(namespace_use_declaration (namespace_use_clause . [(qualified_name) (name)] @import))
(namespace_use_declaration (namespace_name) @import (namespace_use_group (namespace_use_clause . [(qualified_name) (name)] @member)))
(require_expression [(string) @import (encapsed_string) @import (binary_expression right: (_) @import)])
(require_once_expression [(string) @import (encapsed_string) @import (binary_expression right: (_) @import)])
(include_expression [(string) @import (encapsed_string) @import (binary_expression right: (_) @import)])
(include_once_expression [(string) @import (encapsed_string) @import (binary_expression right: (_) @import)])
