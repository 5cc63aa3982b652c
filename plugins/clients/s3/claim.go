package s3

import (
	"bytes"
	"crypto/rand"
	"errors"
	"io/fs"
	"slices"
	"strings"
)

// The key of a bid is that of its claim, bidInfix and so many random letters.
const bidInfix, bidLetters = "-bid-", 10

// Claim makes an empty object, or fails with fs.ErrExist. Of those who try at once, at most one
// succeeds, even on a server that ignores If-None-Match.
//
// There, each first puts a bid, and goes on only if it sees no other. Of two that overlap, the
// later sees the earlier. A kill can leave a bid behind, for DropBids.
func (b *Bucket) Claim(key string) error {
	token := rand.Text()
	write := func() error { return b.Write(key, Content{ReaderAt: bytes.NewReader(nil), Mark: token}, false) }
	if heeds := b.heedsConditions.Load(); heeds != nil && *heeds {
		return write()
	}
	bid := key + bidInfix + token[:bidLetters]
	if err := b.Put(bid, nil); err != nil {
		return err
	}
	err := b.tryCondition(bid)
	if err == nil {
		var bids []Object
		if bids, err = b.bids(key); slices.ContainsFunc(bids, func(o Object) bool { return o.Key != bid }) {
			err = &fs.PathError{Op: "write", Path: "/" + key, Err: fs.ErrExist}
		}
	}
	if err == nil {
		err = write()
	}
	if errors.Is(err, ErrUnavailable) {
		return err
	}
	// After an outage the caller clears up, so that counts for more than how the claim went.
	if failure := b.Delete(bid); errors.Is(failure, ErrUnavailable) || failure != nil && b.ctx.Err() != nil {
		return failure
	}
	return err
}

// tryCondition finds out, once, whether the server refuses to replace an empty object that is ours.
func (b *Bucket) tryCondition(key string) error {
	if !b.isConditional || b.heedsConditions.Load() != nil {
		return nil
	}
	options := b.putOptions("")
	options.SetMatchETagExcept("*")
	err := b.put(key, nil, options)
	heeds := errors.Is(err, fs.ErrExist)
	if err != nil && !heeds {
		return err
	}
	b.heedsConditions.Store(&heeds)
	return nil
}

// CutBid returns the key that a bid is for, and any other key as it is.
func CutBid(key string) string {
	if claim, isBid := strings.CutSuffix(key[:max(0, len(key)-bidLetters)], bidInfix); isBid {
		return claim
	}
	return key
}

func (b *Bucket) bids(key string) ([]Object, error) {
	objects, err := b.List(key+bidInfix, 0)
	return slices.DeleteFunc(objects, func(o Object) bool { return CutBid(o.Key) != key }), err
}

// DropBids removes what is left of a Claim that was cut short.
func (b *Bucket) DropBids(key string) error {
	bids, err := b.bids(key)
	for i := 0; i < len(bids) && err == nil; i++ {
		err = b.Delete(bids[i].Key)
	}
	return err
}
