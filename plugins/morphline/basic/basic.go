// Package basic lists the commands that need no large library. They make a module of their
// own, which compiles and starts in under half the time of the one with all commands.
package basic

import (
	"slices"

	"github.com/millrace/millrace/plugins/morphline/commands/avro"
	"github.com/millrace/millrace/plugins/morphline/commands/control"
	"github.com/millrace/millrace/plugins/morphline/commands/dates"
	"github.com/millrace/millrace/plugins/morphline/commands/fields"
	"github.com/millrace/millrace/plugins/morphline/commands/grok"
	"github.com/millrace/millrace/plugins/morphline/commands/json"
	"github.com/millrace/millrace/plugins/morphline/commands/nested"
	"github.com/millrace/millrace/plugins/morphline/commands/read"
	"github.com/millrace/millrace/plugins/morphline/commands/solr"
	"github.com/millrace/millrace/plugins/morphline/commands/text"
	"github.com/millrace/millrace/plugins/morphline/commands/uri"
	"github.com/millrace/millrace/plugins/morphline/engine"
)

// Commands returns the small module's declarations.
func Commands() []engine.Declaration { return append(Common(), avro.ContainerlessCommands()...) }

// Runs reports whether the small module can run a command, given by its options.
func Runs(command *engine.Node) bool {
	_, found := engine.Find(Commands(), command.Key)
	return found && !avro.NeedsContainers(command)
}

// Common returns the declarations that are the same in both modules.
func Common() []engine.Declaration {
	return slices.Concat(
		control.Commands(),
		fields.Commands(),
		read.Commands(),
		grok.Commands(),
		text.Commands(),
		uri.Commands(),
		json.Commands(),
		dates.Commands(),
		nested.Commands(),
		solr.Commands(),
	)
}
