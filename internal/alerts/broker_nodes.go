package alerts

import (
	"capmon/internal/model"
	"capmon/internal/units"
)

var networkPartition = &Invariant{
	Name: "network_partition", Severity: Page,
	Summary: "A broker's nodes are running apart.",
	Meaning: "For `finding_for`, a node has reported a network partition, or has answered capmon while its cluster took it for stopped.",
	Confirm: "`capmon_broker_partitioned` names the node. `rabbitmq-diagnostics cluster_status` differs from one node to another.",
	Cause:   "The nodes lost contact, through the network or because one was paused, and have not joined again.",
	Advice: "Mend the network. If the partition stays, restart the nodes on the side that you trust less: " +
		"what was written to classic queues there may be lost.",
	ofSource: checkPartitioned,
}

func checkPartitioned(s *sourceCase) {
	if s.Broker == nil {
		return
	}
	for _, n := range s.Broker.Nodes {
		if !n.CutOff.Known {
			s.unsureOn(about(n.Name))
		}
		if !n.CutOff.Value {
			continue
		}
		if e := s.violatedOn(about(n.Name), s.Settings.FindingFor); e != nil {
			e.say("%s is running, and is cut off from other nodes of its cluster.", n.Name)
		}
	}
}

var filesRunningOut = &Invariant{
	Name: "files_running_out", Severity: Warning,
	Summary:  "A broker is running out of file descriptors.",
	Meaning:  "For `finding_for`, a node has had four fifths of its file descriptors in use. With none left, it takes no connections and its queues may crash.",
	Confirm:  "Compare `capmon_broker_open_files` with `capmon_broker_max_files`, and count the node's connections.",
	Cause:    "Clients leak connections, or the limit is too low for the connections and queues that there are.",
	Advice:   "Find the client with the most connections. Raise the limit with LimitNOFILE or ulimit -n, which takes a restart.",
	ofSource: checkFiles,
}

// mostFiles is the share of its file descriptors that a node may use.
const mostFiles = 0.8

func checkFiles(s *sourceCase) {
	if s.Broker == nil {
		return
	}
	for _, n := range s.Broker.Nodes {
		if !n.OpenFiles.Known || n.MaxFiles.Value == 0 {
			continue
		}
		switch share := n.OpenFiles.Value / n.MaxFiles.Value; {
		case share >= mostFiles:
			if e := s.violatedOn(about(n.Name), s.Settings.FindingFor); e != nil {
				e.say("%s has %s of its %s file descriptors open.", n.Name, units.Count(n.OpenFiles.Value), units.Count(n.MaxFiles.Value))
			}
		case share*headroomMargin >= mostFiles:
			s.unsureOn(about(n.Name))
		}
	}
}

var linkDown = &Invariant{
	Name: "link_down", Severity: Warning,
	Summary: "A shovel or a federation link is not running.",
	Meaning: "For `unavailable_for`, a shovel or a federation link has been stopped, or starting again and again. " +
		"Its messages wait in a queue at the other end, which pages if capmon watches it.",
	Confirm:  "`capmon_broker_link_up` is 0. `rabbitmqctl shovel_status` and `rabbitmqctl federation_status` give the reason.",
	Cause:    "The other broker is down or out of reach, its login has changed, or a queue or exchange is missing there.",
	Advice:   "Remove the cause: the link then starts by itself. Delete one that is no longer wanted.",
	ofSource: checkLinks,
	flickers: true,
}

func checkLinks(s *sourceCase) {
	if s.Broker == nil {
		return
	}
	for _, link := range s.Broker.Links {
		if link.Stopped == "" {
			continue
		}
		what := "shovel " + link.Name
		if link.Kind == model.Federation {
			what = "federation of " + link.Name
		}
		if e := s.violatedOn(concern{queueName{VHost: link.VHost}, what}, s.Settings.UnavailableFor); e != nil {
			e.say("The %s is in the state %s.", what, link.Stopped)
		}
	}
}
