package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/houle-dev/houle/cmd/houle/internal/screen"
	"github.com/houle-dev/houle/internal/rpc"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

func (c *client) access() houlev1.AccessServiceClient { return houlev1.NewAccessServiceClient(c.conn) }

func userCommand() *cobra.Command {
	created := &houlev1.CreateUserRequest{}
	add := &cobra.Command{Use: "add NAME", Short: "Add a user, with no role yet", Args: cobra.ExactArgs(1)}
	add.Flags().StringVar(&created.Email, "email", "", "the `address` by which the identity provider knows them")
	add.Flags().BoolVar(&created.ServerAdmin, "admin", false, "make them an admin of the whole server")
	add.RunE = withServer(func(ctx context.Context, c *client, args []string) error {
		created.Name = args[0]
		return showUser(c.access().CreateUser(ctx, created))
	})

	changed := &houlev1.UpdateUserRequest{}
	edit := &cobra.Command{
		Use: "edit NAME", Short: "Change a user; `me` is you", Args: cobra.MatchAll(cobra.ExactArgs(1), needsAChange),
		Example: "  houle user edit me --git-name 'Your Name' --git-email you@example.com",
	}
	optionalString(edit.Flags(), &changed.GitName, "git-name", "the `name` that their runs commit with")
	optionalString(edit.Flags(), &changed.GitEmail, "git-email", "the `address` that their runs commit with")
	optionalString(edit.Flags(), &changed.Email, "email", "the `address` by which the identity provider knows them")
	optionalBool(edit.Flags(), &changed.ServerAdmin, "admin", "make them an admin of the whole server")
	optionalBool(edit.Flags(), &changed.Disabled, "disabled", "stop all their tokens and sign-ins")
	edit.RunE = withServer(func(ctx context.Context, c *client, args []string) error {
		changed.User = args[0]
		return showUser(c.access().UpdateUser(ctx, changed))
	})

	return group("user", "Manage a shared server's users", add, edit,
		&cobra.Command{Use: "show [NAME]", Short: "Show a user: yourself, unless named", Args: cobra.MaximumNArgs(1),
			RunE: withServer(func(ctx context.Context, c *client, args []string) error {
				return showUser(c.access().GetUser(ctx, &houlev1.GetUserRequest{User: append(args, "me")[0]}))
			})},
		&cobra.Command{Use: "list", Short: "List the users", Args: cobra.NoArgs,
			RunE: withServer(func(ctx context.Context, c *client, _ []string) error {
				all, err := rpc.AllPages(func(token string) ([]*houlev1.User, string, error) {
					page, err := c.access().ListUsers(ctx, &houlev1.ListUsersRequest{PageToken: token})
					return page.GetUsers(), page.GetNextPageToken(), err
				})
				if err != nil {
					return err
				}
				return show(&houlev1.ListUsersResponse{Users: all}, func() { printUsers(all...) })
			})})
}

func showUser(user *houlev1.User, err error) error {
	if err != nil {
		return err
	}
	return show(user, func() { printUsers(user) })
}

func printUsers(users ...*houlev1.User) {
	var table screen.Table
	for _, user := range users {
		standing, identity := "user", ""
		if user.Disabled {
			standing = "disabled"
		} else if user.ServerAdmin {
			standing = "server admin"
		}
		if user.GitName != "" {
			identity = screen.Dim.Of("commits as %s <%s>", user.GitName, user.GitEmail)
		}
		table.Add(screen.Bold.Of("%s", user.Name), standing, screen.Plain.Of("%s", user.Email), identity)
	}
	table.Print()
}

func memberCommand() *cobra.Command {
	role := houlev1.Role_ROLE_MEMBER
	add := &cobra.Command{Use: "add USER", Short: "Give a user a role in this project, or change it", Args: cobra.ExactArgs(1)}
	add.Flags().Var(enumFlag(&role), "role", "viewer, member or admin")
	add.RunE = inProject(func(ctx context.Context, c *client, args []string) error {
		member, err := c.access().SetMember(ctx, &houlev1.SetMemberRequest{ProjectId: c.project.Id, User: args[0], Role: role})
		if err != nil {
			return err
		}
		return show(member, func() { say("%s has the %s role in %s.", member.Name, houlev1.Word(member.Role), c.project.Name) })
	})
	return group("member", "Manage who is in this project", add,
		&cobra.Command{Use: "remove USER", Short: "Take a user's role away", Args: cobra.ExactArgs(1),
			RunE: inProject(func(ctx context.Context, c *client, args []string) error {
				member, err := c.access().RemoveMember(ctx, &houlev1.RemoveMemberRequest{ProjectId: c.project.Id, User: args[0]})
				if err != nil {
					return err
				}
				return show(member, func() { say("%s is no longer in %s.", member.Name, c.project.Name) })
			})},
		&cobra.Command{Use: "list", Short: "List the members and their roles", Args: cobra.NoArgs, RunE: inProject(listMembers)})
}

func listMembers(ctx context.Context, c *client, _ []string) error {
	all, err := rpc.AllPages(func(token string) ([]*houlev1.Member, string, error) {
		page, err := c.access().ListMembers(ctx, &houlev1.ListMembersRequest{ProjectId: c.project.Id, PageToken: token})
		return page.GetMembers(), page.GetNextPageToken(), err
	})
	if err != nil {
		return err
	}
	return show(&houlev1.ListMembersResponse{Members: all}, func() {
		var table screen.Table
		for _, member := range all {
			table.Add(screen.Bold.Of("%s", member.Name), houlev1.Word(member.Role))
		}
		if table.Print(); len(table) == 0 {
			say("Only server admins are in this project. `houle member add USER` adds someone.")
		}
	})
}
