package control

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"strings"

	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"

	"github.com/houle-dev/houle/internal/ids"
	"github.com/houle-dev/houle/internal/rpc"
	"github.com/houle-dev/houle/internal/text"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
	"github.com/houle-dev/houle/services/session-runner/internal/store"
)

func (c *Control) SendChatMessage(ctx context.Context, request *houlev1.SendChatMessageRequest) (*houlev1.Conversation, error) {
	if strings.TrimSpace(request.Text) == "" && len(request.ImageIds) == 0 {
		return nil, rpc.Invalid("The message is empty.")
	}
	defer c.lockConversation(request)()
	row, err := c.conversation(ctx, request)
	if err != nil {
		return nil, err
	} else if row.Conversation.Kind != int32(chat) {
		return nil, rpc.Refused("%s has a terminal, not a chat. `houle chat %[1]s` replaces it with one.", request.Agent)
	}
	order := &houlev1.Order{Kind: &houlev1.Order_Message{Message: &houlev1.SendMessageRequest{Text: request.Text}}}
	for _, id := range request.ImageIds {
		if err := c.fillImages(ctx, row.Conversation.ID, []*houlev1.Image{{Id: id}}); err != nil {
			return nil, err
		}
		order.Images = append(order.Images, &houlev1.Image{Id: id})
	}
	if !isOpen(row) {
		err = c.restart(ctx, row, &houlev1.StartConversationRequest{Spec: store.Decode[houlev1.JobSpec](row.Conversation.Spec), Kind: chat})
		if err != nil {
			return nil, err
		} else if row, err = c.conversation(ctx, request); err != nil {
			return nil, err
		}
	}
	err = c.changeJob(ctx, row.Job.ID, func(tx tx, job store.Job) error {
		if job.State == ended { // and the draft stays
			return rpc.Refused("The message was not sent: %s", store.Decode[houlev1.JobResult](job.Result).Error)
		}
		tx.show(job)
		return cmp.Or(tx.order(ctx, job.ID, order), tx.ConversationSaveDraft(ctx, job.Transcript, nil), tx.DelegationsClear(ctx, job.Transcript))
	})
	if err != nil {
		return nil, err
	}
	return c.describe(ctx, request)
}

func (c *Control) InterruptChat(ctx context.Context, request *houlev1.ConversationRequest) (*houlev1.Conversation, error) {
	found, err := c.describe(ctx, request)
	if err != nil || !found.Working {
		return found, err
	}
	return found, c.changeJob(ctx, found.JobId, func(tx tx, job store.Job) error {
		if job.State == ended {
			return nil
		}
		return tx.order(ctx, job.ID, &houlev1.Order{Kind: &houlev1.Order_Interrupt{Interrupt: true}})
	})
}

func (c *Control) SaveDraft(ctx context.Context, request *houlev1.SaveDraftRequest) (*houlev1.Conversation, error) {
	row, err := c.conversation(ctx, request)
	if err != nil {
		return nil, err
	}
	row.Conversation.Draft = store.Encode(request.Draft)
	return conversationMessage(row), c.db.ConversationSaveDraft(ctx, row.Conversation.ID, row.Conversation.Draft)
}

func (c *Control) AddImage(ctx context.Context, request *houlev1.AddImageRequest) (*houlev1.Image, error) {
	row, err := c.conversation(ctx, request)
	if err != nil {
		return nil, err
	}
	image := &houlev1.Image{Id: ids.New("image"), MediaType: http.DetectContentType(request.Data)}
	if !slices.Contains([]string{"image/png", "image/jpeg", "image/gif", "image/webp"}, image.MediaType) {
		return nil, rpc.Invalid("That is not a PNG, JPEG, GIF or WebP image.")
	}
	return image, c.db.ImageAdd(ctx, store.ImageAddParams{ID: image.Id, ConversationID: row.Conversation.ID, MediaType: image.MediaType, Data: request.Data})
}

func (c *Control) GetImage(ctx context.Context, request *houlev1.GetImageRequest) (*houlev1.Image, error) {
	row, err := c.conversation(ctx, request)
	if err != nil {
		return nil, err
	}
	image := &houlev1.Image{Id: request.ImageId}
	return image, c.fillImages(ctx, row.Conversation.ID, []*houlev1.Image{image})
}

// fillImages reads the images whose ids are given.
func (c *Control) fillImages(ctx context.Context, conversationID string, images []*houlev1.Image) error {
	for _, image := range images {
		row, err := c.db.ImageGet(ctx, image.Id, conversationID)
		if err != nil {
			return rpc.OrNotFound(err, "This conversation has no image %q.", text.Head(image.Id, 100))
		}
		image.MediaType, image.Data = row.MediaType, row.Data
	}
	return nil
}

func (c *Control) ListChatEntries(ctx context.Context, request *houlev1.ListChatEntriesRequest) (*houlev1.ListChatEntriesResponse, error) {
	row, err := c.conversation(ctx, request)
	if err != nil {
		return nil, err
	}
	entries, err := entriesBefore(ctx, c.db, row.Conversation.ID, request.Before, cmp.Or(max(request.PageSize, 0), 50))
	return &houlev1.ListChatEntriesResponse{Entries: entries}, err
}

func (c *Control) WatchConversation(request *houlev1.WatchConversationRequest, stream grpc.ServerStreamingServer[houlev1.ConversationUpdate]) error {
	ctx, after := stream.Context(), request.After
	row, err := c.conversation(ctx, request)
	if err != nil {
		return err
	}
	var last *houlev1.ConversationUpdate
	return c.changes.await(ctx, row.Conversation.ID, forever, func() (bool, error) {
		for more := true; more; {
			// The state is read first: a turn that it shows as over has all its entries stored.
			state, err := c.describe(ctx, request)
			if err != nil {
				return false, err
			}
			update := &houlev1.ConversationUpdate{Conversation: state}
			if update.Entries, more, err = c.entriesAfter(ctx, row.Conversation.ID, after); err != nil {
				return false, err
			}
			if state.Working = state.Working || more; state.Working {
				update.Partial = c.live.get(state.JobId).partial
			}
			if c.live.get(state.JobId).holds > 0 {
				if update.Questions, err = c.openQuestions(ctx, request.ProjectId, row.Conversation.ID); err != nil {
					return false, err
				}
			}
			if proto.Equal(update, last) {
				break
			} else if err := stream.Send(update); err != nil {
				return false, err
			}
			for _, entry := range update.Entries {
				after = entry.Number
			}
			last = &houlev1.ConversationUpdate{Conversation: state, Partial: update.Partial, Questions: update.Questions}
		}
		return false, nil
	})
}
