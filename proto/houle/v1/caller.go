package houlev1

// OwnerID is the user whom the token in the server's own folder signs in.
const OwnerID = "owner"

// RoleIn returns the caller's role in a project.
func (c *Caller) RoleIn(projectID string) Role {
	if c.ProjectId != "" && c.ProjectId != projectID {
		return Role_ROLE_UNSPECIFIED
	}
	return max(c.Role, c.Projects[projectID])
}

// IsServerAdmin says whether the caller is a person, or one of Houle's services, with every right.
func (c *Caller) IsServerAdmin() bool { return c.Role >= Role_ROLE_ADMIN && !c.Agent }
