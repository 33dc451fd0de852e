package store

import (
	"context"

	"google.golang.org/protobuf/proto"

	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
	"github.com/houle-dev/houle/services/executor/internal/store/db"
)

// Keep stores results from one tree.
func (s *Store) Keep(ctx context.Context, runID, tree string, evidence []*houlev1.Evidence) error {
	rows := db.EvidenceInsertParams{RunID: runID, Tree: tree}
	for _, item := range evidence {
		encoded, err := encode(item)
		if err != nil {
			return err
		}
		rows.Ids, rows.Records = append(rows.Ids, item.Id), append(rows.Records, encoded)
	}
	return s.queries.EvidenceInsert(ctx, rows)
}

// OnTree returns what a run has learned of a tree, oldest first.
func (s *Store) OnTree(ctx context.Context, runID, tree string) ([]*houlev1.Evidence, error) {
	return decodeAll[houlev1.Evidence](s.queries.EvidenceOnTree(ctx, runID, tree))
}

// Cite says that an attempt or a verification rests on evidence. beforeWork marks a baseline's.
func (c *Change) Cite(subject string, beforeWork bool, evidence []*houlev1.Evidence) {
	if len(evidence) == 0 {
		return
	}
	var ids []string
	for _, item := range evidence {
		ids = append(ids, item.Id)
	}
	c.later = append(c.later, func(ctx context.Context, queries *db.Queries) error {
		return queries.Cite(ctx, subject, beforeWork, ids)
	})
}

// Cited returns the evidence that an attempt or a verification rests on, oldest first.
func (s *Store) Cited(ctx context.Context, subject string) ([]*houlev1.Evidence, error) {
	rows, err := s.queries.EvidenceCited(ctx, subject)
	evidence := make([]*houlev1.Evidence, len(rows))
	for i := 0; i < len(rows) && err == nil; i++ {
		evidence[i] = &houlev1.Evidence{}
		err = proto.Unmarshal(rows[i].Record, evidence[i])
		evidence[i].BeforeWork = rows[i].BeforeWork
	}
	return evidence, err
}
