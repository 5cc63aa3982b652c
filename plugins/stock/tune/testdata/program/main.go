// Command program exercises what tuning could break, and prints what came of it.
package main

import (
	"bytes"
	"fmt"
	"hash/fnv"
	"iter"
	"math"
	"math/rand/v2"
	"reflect"
	"runtime"
	"runtime/debug"
	"sync"
	"unsafe"
)

var random = rand.New(rand.NewPCG(1, 2))

func main() {
	debug.SetGCPercent(1)
	fmt.Println("resuming in loops:", resumeInLoops())
	fmt.Println("moving stacks:", moveStacks())
	fmt.Println("collecting:", collect())
	fmt.Println("panics:", panics())
	fmt.Println("leaving early:", leaveEarly())
	fmt.Println("between tuned callers:", aroundLargeFrame(4))
	fmt.Println("bytes:", searchAndCompare())
	fmt.Println("copies:", copies())
	fmt.Println("tangled loops:", tangle(1000))
	fmt.Println("the end of memory:", touchTheEnd())
}

func numbers(yield func(int) bool) {
	for n := 0; yield(n * n); n++ {
		continue
	}
}

// resumeInLoops switches goroutines at every depth of nested loops.
func resumeInLoops() (sum float64) {
	values := make(chan int)
	var senders sync.WaitGroup
	senders.Go(func() {
		for n := range 40 {
			values <- n
		}
		close(values)
	})
	next, stop := iter.Pull(numbers)
	defer stop()
	for n := range values {
		for i := range n {
			runtime.Gosched()
			for j := range i % 4 {
				if square, _ := next(); square%3 == 0 {
					runtime.Gosched()
					continue
				}
				sum += math.Sqrt(float64(n * (i + j)))
			}
			sum += float64(i)
		}
	}
	senders.Wait()
	return sum
}

//go:noinline
func descend(depth int, above *[5]int) int {
	here := [5]int{depth, above[0], above[1], above[2], above[3]}
	if depth == 0 {
		runtime.GC()
		return here[4]
	}
	total := 0
	for range 1 + depth/3000 {
		total += descend(depth-1, &here) + here[depth%5]
	}
	return total
}

// moveStacks grows a stack, and lets the collector shrink it, under pointers into it.
func moveStacks() (sum int) {
	var top [5]int
	call := reflect.ValueOf(descend)
	for _, depth := range []int{3001, 5, 5, 700, 5} {
		sum += descend(depth, &top) + int(call.Call([]reflect.Value{reflect.ValueOf(depth), reflect.ValueOf(new([5]int))})[0].Int())
	}
	return sum
}

type tree struct {
	left, right *tree
	label       string
}

func (t *tree) insert(label string) *tree {
	switch {
	case t == nil:
		return &tree{label: label}
	case label < t.label:
		return &tree{t.left.insert(label), t.right, t.label}
	}
	return &tree{t.left, t.right.insert(label), t.label}
}

func (t *tree) String() string {
	if t == nil {
		return ""
	}
	return t.left.String() + t.label + t.right.String()
}

func digest(value any) uint64 {
	hash := fnv.New64()
	fmt.Fprint(hash, value)
	return hash.Sum64()
}

// collect writes pointers while the collector runs.
func collect() uint64 {
	trees := map[int]*tree{}
	for range 20_000 {
		key := random.IntN(50)
		trees[key] = trees[key].insert(fmt.Sprint(random.Int32()))
	}
	return digest(trees)
}

// recovered has its defer open-coded, and recoveredInLoop keeps them in a list.
func recovered(fail func()) (text string) {
	defer func() { text = fmt.Sprint(recover()) }()
	fail()
	return "no panic"
}

func recoveredInLoop(fail func()) (text string) {
	for i := range 3 {
		defer func() { text += fmt.Sprint(i, recover() != nil) }()
		runtime.Gosched()
	}
	fail()
	return "no panic"
}

func neverReturns() (text string) {
	defer func() { text = fmt.Sprint(recover()) }()
	panic("at once")
}

type word string

func (w word) String() string { return string(w) }

// stringer panics in the wrapper that the compiler makes for a method.
var stringer fmt.Stringer = (*word)(nil)

func panics() (texts []string) {
	var (
		nothing *tree
		short   = make([]int, 2)
		boxed   = any(short)
	)
	for _, fail := range []func(){
		func() { short[0] = len(nothing.label) },
		func() { short[len(texts)] = 1 },
		func() { short = short[len(texts):] },
		func() { short[0] = 1 / short[1] },
		func() { short[0] = boxed.(int) },
		func() { short[0] = 1 << (short[1] - 1) },
		func() { defer panic("second"); panic("first") },
		func() { _ = stringer.String() },
		func() { short[0] = [3]int(short)[2] },
		func() { short = make([]int, short[1]-1) },
		func() { short = unsafe.Slice(&short[0], short[1]-1) },
		func() {
			for range func(yield func() bool) { yield(); yield() } {
				break
			}
		},
	} {
		texts = append(texts, recovered(fail), recoveredInLoop(fail))
	}
	return append(texts, neverReturns())
}

// leaveEarly ends a goroutine from within an iterator, with deferred calls that switch goroutines.
func leaveEarly() (order []int) {
	steps := make(chan int)
	go func() {
		defer close(steps)
		for square := range numbers {
			defer func() { steps <- square }()
			if square > 20 {
				runtime.Goexit()
			}
		}
	}()
	for step := range steps {
		order = append(order, step)
	}
	return order
}

// largeFrame is not tuned, and moves the stack under callers that are.
//
//go:noinline
func largeFrame(depth int, above *int) int {
	var here [5000]int
	here[depth*1000] = *above
	runtime.GC()
	*above += aroundLargeFrame(depth - 1)
	return here[depth*1000] + here[depth]
}

//go:noinline
func aroundLargeFrame(depth int) (sum int) {
	for i := range depth {
		sum += i + 1
		added := largeFrame(depth, &sum)
		sum += added
	}
	return sum
}

// searchAndCompare tries every length and place around the size of a vector.
func searchAndCompare() uint64 {
	var results []any
	for size := range 50 {
		for at := range 52 {
			a, b := make([]byte, 110), make([]byte, 110)
			b[3+at] = 0xe9
			results = append(results, bytes.IndexByte(b[3:3+size], 0xe9), bytes.Equal(a[1:1+size], b[3:3+size]), bytes.IndexByte(b[3+at:3+at+size], 0))
		}
	}
	return digest(append(results, bytes.IndexByte(nil, 0), bytes.Equal(nil, []byte{})))
}

//go:noinline
func move[T any](to, from *T) {
	*to = *from
	*from = *new(T)
}

//go:noinline
func overlap[T any](to, from *T) { *to = *from }

func moveWithin[T any](view func([]byte) *T) []byte {
	memory := make([]byte, 400)
	for i := range memory {
		memory[i] = byte(i)
	}
	move(view(memory[3:]), view(memory[200:]))
	overlap(view(memory[260:]), view(memory[265:]))
	overlap(view(memory[270:]), view(memory[263:]))
	copy(memory[5:], memory[:100])
	clear(memory[50 : random.IntN(10)+60])
	return memory
}

func copies() uint64 {
	return digest([][]byte{
		moveWithin(func(b []byte) *[11]byte { return (*[11]byte)(b) }),
		moveWithin(func(b []byte) *[24]byte { return (*[24]byte)(b) }),
		moveWithin(func(b []byte) *[41]byte { return (*[41]byte)(b) }),
		moveWithin(func(b []byte) *[127]byte { return (*[127]byte)(b) }),
		moveWithin(func(b []byte) *[129]byte { return (*[129]byte)(b) }),
	})
}

// tangle has a loop with two ways in.
//
//go:noinline
func tangle(n int) (steps int) {
	if n%2 == 0 {
		goto even
	}
odd:
	n, steps = 3*n+1, steps+1
	runtime.Gosched()
even:
	if n, steps = n/2, steps+1; n == 1 {
		return steps
	} else if n%2 == 0 {
		goto even
	}
	goto odd
}

// far makes a probe reach well beyond a byte.
//
//go:noinline
func far(near *byte, wide *[30_000]byte) int {
	if wide != nil {
		return int(wide[29_999])
	}
	return int(*near)
}

// touchTheEnd reads the last bytes of blocks that the memory had to grow for.
func touchTheEnd() (sum int) {
	var kept [][]byte
	for range 6 {
		block := make([]byte, 4<<20)
		last := block[len(block)-1:]
		last[0], kept = 1, append(kept, block)
		sum += far(&last[0], nil) + bytes.IndexByte(last, 1) + len(kept)
	}
	return sum
}
