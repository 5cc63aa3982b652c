package config

// SinkGroup is a processor with the sinks that it chooses among. Its Type may be empty.
type SinkGroup struct {
	*Section
	// Name is the group's own, such as "g1".
	Name string
	// Sinks are spelled as the agent declares them.
	Sinks []string
}

// newSinkGroups returns the sections of the groups' processors.
func newSinkGroups(sections []*Section, sinks *names) (groups []*SinkGroup) {
	groupOf := map[string]string{}
	for _, section := range sections {
		group := &SinkGroup{Section: section.takeChild("processor"), Name: section.Name}
		listed := section.takeNames("sinks")
		if len(listed) == 0 {
			section.reportMissing("sinks")
		}
		for _, name := range listed {
			declared, found := sinks.match(name)
			switch {
			case !found:
				section.Errorf("sinks", "%s is not among the agent's sinks%s", quote(name), didYouMean(sinks.suggest(name)))
			case groupOf[declared] != "":
				section.Errorf("sinks", "%s is in the group %s already", quote(name), quote(groupOf[declared]))
			default:
				groupOf[declared], group.Sinks = section.Name, append(group.Sinks, declared)
			}
		}
		section.Resolve(nil, Lenient)
		groups = append(groups, group)
	}
	return groups
}
