package accounts

import (
	"context"
	"math"
	"strconv"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/houle-dev/houle/gateway/internal/store"
	"github.com/houle-dev/houle/internal/rpc"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

func (a *Accounts) ListMembers(ctx context.Context, request *houlev1.ListMembersRequest) (*houlev1.ListMembersResponse, error) {
	size, reply := rpc.PageSize(request.PageSize), &houlev1.ListMembersResponse{}
	rows, err := a.Store.MemberList(ctx, request.ProjectId, request.PageToken, size+1)
	rows, reply.NextPageToken = rpc.OnePage(rows, size, func(row store.MemberListRow) string { return row.Name })
	for _, row := range rows {
		reply.Members = append(reply.Members, &houlev1.Member{UserId: row.ID, Name: row.Name, Role: houlev1.Role(row.Role)})
	}
	return reply, err
}

func (a *Accounts) SetMember(ctx context.Context, request *houlev1.SetMemberRequest) (*houlev1.Member, error) {
	if _, err := a.Planner.GetProject(ctx, &houlev1.GetProjectRequest{ProjectId: request.ProjectId}); err != nil {
		return nil, err
	}
	user, err := a.find(ctx, request.User)
	if err != nil {
		return nil, err
	}
	return &houlev1.Member{UserId: user.ID, Name: user.Name, Role: request.Role}, a.Store.MemberSet(ctx, request.ProjectId, user.ID, int32(request.Role))
}

func (a *Accounts) RemoveMember(ctx context.Context, request *houlev1.RemoveMemberRequest) (*houlev1.Member, error) {
	user, err := a.find(ctx, request.User)
	if err != nil {
		return nil, err
	}
	role, err := a.Store.MemberRemove(ctx, request.ProjectId, user.ID)
	return &houlev1.Member{UserId: user.ID, Name: user.Name, Role: houlev1.Role(role)},
		rpc.OrNotFound(err, "%s is not a member of this project. `houle member list` shows who is.", user.Name)
}

func (a *Accounts) ListAuditEntries(ctx context.Context, request *houlev1.ListAuditEntriesRequest) (_ *houlev1.ListAuditEntriesResponse, err error) {
	size, reply := rpc.PageSize(request.PageSize), &houlev1.ListAuditEntriesResponse{}
	query := store.AuditListParams{Before: math.MaxInt64, ProjectID: request.ProjectId, Action: request.Action, Size: size + 1}
	if request.PageToken != "" {
		if query.Before, err = strconv.ParseInt(request.PageToken, 10, 64); err != nil {
			return nil, rpc.Invalid("%q is not a page token: send the last reply's nextPageToken.", request.PageToken)
		}
	}
	if request.User != "" {
		user, err := a.find(ctx, request.User)
		if err != nil {
			return nil, err
		}
		query.UserID = user.ID
	}
	rows, err := a.Store.AuditList(ctx, query)
	rows, reply.NextPageToken = rpc.OnePage(rows, size, func(row store.Audit) string { return strconv.FormatInt(row.Position, 10) })
	for _, row := range rows {
		reply.Entries = append(reply.Entries, &houlev1.AuditEntry{
			At: timestamppb.New(row.At), Actor: row.Actor, UserId: row.UserID, Agent: row.Agent, ProjectId: row.ProjectID,
			Action: row.Action, Detail: row.Detail, Outcome: row.Outcome, ResultId: row.ResultID, TraceId: row.TraceID,
		})
	}
	return reply, err
}
