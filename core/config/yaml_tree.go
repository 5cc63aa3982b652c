package config

import "go.yaml.in/yaml/v3"

// ReadYAML reads a file of one YAML document that is not an agent file, in the same encodings
// and within the same limits. Aliases and merges are written out. If it cannot, it reports why
// and returns nil.
func ReadYAML(path string, report *Report) (tree *yaml.Node) {
	source, err := readText(path)
	if err != nil {
		report.Add(Error, Position{File: path}, "", "%v", err)
		return nil
	}
	f := yamlFlattener{text: source}
	problem := f.eachDocument(func(root *yaml.Node) (problem *syntaxError) {
		if tree != nil {
			return f.errorAt(root, `a second document begins here; remove the "---", or make it a file of its own`)
		}
		tree, problem = f.writeOut(root, 0)
		return problem
	})
	switch {
	case problem != nil:
		report.Add(Error, problem.Position, "", "%s", problem.message)
		return nil
	case tree == nil:
		report.Add(Error, Position{File: path}, "", "the file is empty")
	}
	return tree
}

func (f *yamlFlattener) writeOut(node *yaml.Node, depth int) (*yaml.Node, *syntaxError) {
	switch {
	case depth > maxNesting:
		return nil, f.errorAt(node, "the nesting is deeper than the limit of %d; does an anchor contain itself?", maxNesting)
	case node.Style&yaml.TaggedStyle != 0 && node.Tag != "!!str":
		return nil, f.errorAt(node, "tags are not supported; put a value that begins with ! in quotes")
	case node.Kind == yaml.ScalarNode:
		return node, f.charge(node, len(node.Value))
	}
	// A copied node takes far more memory than its text.
	const nodeCost = 32
	if problem := f.charge(node, nodeCost); problem != nil {
		return nil, problem
	}
	written := *node
	if written.Content = nil; node.Kind == yaml.SequenceNode {
		written.Content = items(node)
	} else {
		pairs, problem := f.pairs(node, depth)
		if problem != nil {
			return nil, problem
		}
		for _, pair := range pairs {
			written.Content = append(written.Content, pair.key, pair.value)
		}
	}
	for i, child := range written.Content {
		var problem *syntaxError
		if written.Content[i], problem = f.writeOut(child, depth+1); problem != nil {
			return nil, problem
		}
	}
	return &written, nil
}
