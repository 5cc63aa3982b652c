//go:build linux

package main

// A job is work that every contender does on the same input.
type job struct {
	name, title string
	format      format
	// events is the size at scale 1: some five seconds of work for Flume.
	events int
	// agents gives the agents in the order in which they start.
	agents    func(setting) []agentFile
	morphline string
	// rsyslog is nil for a job that rsyslog cannot do.
	rsyslog  *rsyslogJob
	copyable bool
	hdfs     bool
	// target and nativeTarget are Millrace's events a second over Flume's. Only a job with
	// transforms has the second.
	target, nativeTarget float64
	// cpuTarget is Millrace's processor time over Flume's.
	cpuTarget float64
}

// A setting is what an agent file depends on.
type setting struct {
	flume bool
	// port is free on loopback.
	port     int
	namenode string
}

var (
	passJob = job{
		name: "pass", title: "Pass 200-byte lines through", format: plainLines, events: 4_000_000,
		agents:  oneAgent(taildir, memory, fileRoll),
		rsyslog: rsyslogPass, copyable: true, target: 1.2, cpuTarget: 1.0 / 3,
	}
	interceptorsJob = job{
		name: "interceptors", title: "Filter, replace, timestamp", format: filteredLines, events: 1_400_000,
		agents:  oneAgent(taildir, interceptors, memory, fileRoll, withHeaders),
		rsyslog: rsyslogInterceptors, target: 3, nativeTarget: 5,
	}
	xqueryJob = job{
		name: "xquery", title: "XQuery to CSV", format: xmlOrders, events: 200_000,
		agents:    oneAgent(taildir, morphline, memory, fileRoll),
		morphline: xqueryCommands, target: 2.5, nativeTarget: 12,
	}
)

var jobs = []job{
	passJob,
	{
		name: "spooldir", title: "The same from spooldir", format: plainLines, events: 1_000_000,
		agents: oneAgent(spooldir, memory, fileRoll), target: 8,
	},
	interceptorsJob,
	{
		name: "csv", title: "CSV to Avro", format: csvRows, events: 500_000,
		agents:    oneAgent(taildir, morphline, memory, fileRoll, withoutNewlines),
		morphline: csvCommands, target: 3, nativeTarget: 12,
	},
	{
		name: "grok", title: "grok, combined log", format: accessLog, events: 300_000,
		agents:    oneAgent(taildir, morphline, memory, fileRoll, withHeaders),
		morphline: grokCommands, target: 3, nativeTarget: 8,
	},
	xqueryJob,
	{
		name: "file", title: "Through the file channel", format: plainLines, events: 200_000,
		agents: oneAgent(taildir, fileChannel("a1"), fileRoll), target: 10,
	},
	{
		name: "tiers", title: "Two durable tiers", format: plainLines, events: 160_000,
		agents: twoTiers, target: 8,
	},
	{
		name: "hdfs", title: "To HDFS, as text", format: plainLines, events: 300_000,
		agents: toHDFS, hdfs: true, target: 2,
	},
}
