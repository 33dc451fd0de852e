(function_item name: (_) @name) @function
(function_signature_item name: (_) @name) @function
(struct_item name: (_) @name) @struct
(enum_item name: (_) @name) @enum
(trait_item name: (_) @name) @trait
(type_item name: (_) @name) @type
(const_item name: (_) @name) @constant
(static_item name: (_) @name) @constant
(macro_definition name: (_) @name) @macro
(impl_item type: (_) @name) @impl
(mod_item name: (_) @name body: (_)) @module
(mod_item name: (_) @import !body)
(use_declaration argument: [(scoped_identifier) @import (use_as_clause path: (_) @import) (use_wildcard (_) @import)])
(use_declaration argument: (scoped_use_list path: (_) @import list: (use_list [
  (identifier) @member (self) @member (scoped_identifier) @member
  (scoped_use_list path: (_) @member) (use_as_clause path: (_) @member)])))
