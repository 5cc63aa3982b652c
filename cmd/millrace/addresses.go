package main

import (
	"cmp"
	"fmt"
	"net"
	"strconv"
	"strings"
)

const (
	monitoringType = "flume.monitoring.type"
	monitoringPort = "flume.monitoring.port"
	monitoringBind = "flume.monitoring.bind"
)

// pageAddress reads --http. A bare port stays on this host.
func pageAddress(flag string) (string, error) {
	if flag == "" {
		return "", nil
	}
	if isPort(flag) {
		return net.JoinHostPort("127.0.0.1", flag), nil
	}
	if _, port, err := net.SplitHostPort(flag); err != nil || !isPort(port) {
		return "", fmt.Errorf("--http: %q is not a port or host:port, such as 9090 or 0.0.0.0:9090", flag)
	}
	return flag, nil
}

// refuseMonitoring refuses the types of monitoring other than http.
func refuseMonitoring(properties map[string]string) error {
	const instead = "use -D" + monitoringType + "=http with -D" + monitoringPort + ", and have your monitor poll that port"
	switch kind := properties[monitoringType]; strings.ToLower(kind) {
	case "", "http", "org.apache.flume.instrumentation.http.httpmetricsserver":
		return nil
	case "ganglia", "org.apache.flume.instrumentation.gangliaserver":
		return fmt.Errorf("-D%s: Millrace does not report to Ganglia; %s", monitoringType, instead)
	default:
		if strings.Contains(kind, ".") {
			return fmt.Errorf("-D%s: the Java class %q cannot be loaded; %s", monitoringType, kind, instead)
		}
		return fmt.Errorf("-D%s: unknown type %q; %s", monitoringType, kind, instead)
	}
}

// monitoringAddress is that of Flume's monitoring port, which as in Flume is on every interface.
func monitoringAddress(properties map[string]string) (string, error) {
	if properties[monitoringType] == "" {
		return "", nil
	}
	port := cmp.Or(properties[monitoringPort], "41414")
	if !isPort(port) {
		return "", fmt.Errorf("-D%s: %q is not a port from 0 to 65535", monitoringPort, port)
	}
	return net.JoinHostPort(strings.Trim(properties[monitoringBind], "[]"), port), nil
}

func isPort(text string) bool {
	_, err := strconv.ParseUint(text, 10, 16)
	return err == nil
}

// isMonitoringProperty reports whether monitoringAddress has a use for it.
func isMonitoringProperty(name string, properties map[string]string) bool {
	return properties[monitoringType] != "" && (name == monitoringType || name == monitoringPort || name == monitoringBind)
}
