package main

import (
	"regexp"
	"strings"
)

var (
	// described is a tag, any pre-release, and what git describe adds to them.
	described  = regexp.MustCompile(`^v?(\d+(?:\.\d+)+)(?:-(.+?))??(?:-(\d+-g[0-9a-f]+(?:-dirty)?|dirty))?$`)
	separators = regexp.MustCompile(`[^0-9A-Za-z]+`)
)

// plainVersion is fit for a file's name.
func plainVersion(version string) string {
	if described.MatchString(version) {
		version = strings.TrimPrefix(version, "v")
	}
	return strings.ReplaceAll(version, "/", "-")
}

// packageVersion is one that dpkg and rpm both take and sort rightly: a pre-release before its
// release, later commits after it, and a build without a tag before all.
func packageVersion(version string) string {
	parts := described.FindStringSubmatch(version)
	if parts == nil {
		parts = []string{version, "0.0.0", "", version}
	}
	result := parts[1]
	if preRelease := parts[2]; preRelease != "" {
		result += "~" + separators.ReplaceAllString(preRelease, ".")
	}
	if build := parts[3]; build != "" {
		result += "+" + separators.ReplaceAllString(build, ".")
	}
	return result
}
