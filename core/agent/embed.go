package agent

import (
	"github.com/millrace/millrace/core/component"
	"github.com/millrace/millrace/core/transform"
)

// embedFrom lets the component load transforms of its own while it is built.
func (p *part[T]) embedFrom(load *transform.Load) {
	p.setup.Embed = func(wanted component.Embedding) (component.Embedded, error) {
		runner, err := load.Embed(p.setup, wanted)
		if err != nil {
			return nil, err
		}
		p.embedded = append(p.embedded, runner)
		return runner, nil
	}
}

func (p *part[T]) freeEmbedded() {
	for _, runner := range p.embedded {
		runner.Close()
	}
	p.embedded = nil
}
