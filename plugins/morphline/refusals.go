package morphline

import (
	"errors"

	"github.com/millrace/millrace/plugins/morphline/engine"
)

type anyOptions struct {
	All *engine.Node `key:"*"`
}

// refusals are the commands of Kite that are not built, each with the way on.
func refusals() (commands []engine.Declaration) {
	refuse := func(advice string, names ...string) {
		for _, name := range names {
			commands = append(commands, engine.Declare(name, func(*anyOptions, *engine.Setup) (engine.Func, error) {
				return nil, errors.New("this command of Kite's is not supported; " + advice)
			}))
		}
	}
	refuse("write its code as a script command, in Starlark, or as a wasm command, in Go, Rust or another language", "java")
	refuse("use split, or leave the analysis to the search server", "tokenizeText")
	refuse("extract the text before the agent reads it, or with a wasm command; convertHTML and xquery read HTML and XML", "solrCell")
	refuse("a morphline reaches no files at run time; copy the file to the agent's machine and name it in an option, or read it with a source",
		"downloadHdfsFile", "openHdfsFile")
	refuse("convert the file to an Avro container for readAvroContainer, or read it with a wasm command",
		"readAvroParquetFile", "readRCFile", "readSequenceFile")
	refuse("decode the message with a wasm command that is built with its schema", "readProtobuf", "extractProtobufPaths")
	refuse("use readJson and extractJsonPaths", "readJsonTestTweets")
	return commands
}
