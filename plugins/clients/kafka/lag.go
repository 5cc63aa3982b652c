package kafka

import "context"

// Lag counts the offsets of this member's partitions that are not safe yet. It cannot tell
// while the member has no partition.
func (m *Member) Lag(ctx context.Context) (lag int64, known bool) {
	positions := m.ledger.positions()
	if len(positions) == 0 {
		return 0, false
	}
	partitions := map[partitionID]bool{}
	for id := range positions {
		partitions[id] = true
	}
	// What retention has deleted waits no longer.
	err := m.findOffsets(ctx, partitions, earliestOffset, func(id partitionID, start int64) { positions[id] = max(positions[id], start) })
	if err == nil {
		err = m.findOffsets(ctx, partitions, latestOffset, func(id partitionID, end int64) { lag += max(0, end-positions[id]) })
	}
	return lag, err == nil
}
