package sendmail

import (
	"bytes"
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"capmon/internal/collect/mail"
)

// spool is the mail.Format of both queues.
type spool struct {
	main    string
	folders []mail.Folder
}

// Sendmail wants the folders of queue groups below the main one. This leaves room
// for one of several in a group's own folder, with a qf/ in it.
const groupDepth = 3

func newSpool(main, submission string) *spool {
	s := &spool{main: main, folders: []mail.Folder{{Path: main, Depth: groupDepth, Stationary: true}}}
	paths := []string{submission}
	if submission == "" {
		paths = []string{filepath.Join(main, "..", "mqueue-client"), filepath.Join(main, "..", "clientmqueue")}
	}
	for _, path := range paths {
		if path != main {
			s.folders = append(s.folders, mail.Folder{Path: path, State: mail.Maildrop, Depth: 1, Optional: submission == ""})
		}
	}
	return s
}

func (s *spool) Folders() ([]mail.Folder, error) { return s.folders, nil }

// The prefixes of a control file.
const queued, quarantined, lost = "qf", "hf", "Qf"

func (*spool) Identify(name string) (string, bool) {
	if len(name) < 2 {
		return "", false
	}
	prefix, id := name[:2], name[2:]
	return id, (prefix == queued || prefix == quarantined || prefix == lost) && isID(id)
}

// isID takes the IDs of Sendmail 8.10 and later, which grew with process IDs.
func isID(id string) bool {
	const shortest, longest = 13, 20
	return shortest <= len(id) && len(id) <= longest && mail.Alphanumeric(id)
}

func (s *spool) Read(file *mail.File, m *mail.Message) error {
	data, err := file.Whole()
	if err != nil {
		return err
	}
	c, ok := parseControlFile(data)
	switch {
	case strings.HasPrefix(file.Name, lost):
		m.State = mail.Corrupt
	case !ok:
		return file.Unparsed(m)
	case strings.HasPrefix(file.Name, quarantined):
		m.State = mail.Hold
	case c.attempted && m.State == mail.Incoming:
		m.State = mail.Deferred
	}
	m.Arrived, m.Tried, m.Notice, m.To = cmp.Or(c.arrived, mail.At(file.Modified)), c.tried, c.notice, mail.To(c.pending...)

	m.Size, m.Disk, m.Files = file.Size, file.Disk, 1
	for _, dir := range s.bodyFolders(file.Dir, c.bodyFolder) {
		if size, err := m.AddFile(filepath.Join(dir, "df"+m.ID)); err != nil || m.Files > 1 {
			m.Size += size
			return err
		}
	}
	return nil
}

// bodyFolders returns where a body may be, given its control file's folder and d record.
func (s *spool) bodyFolders(dir, named string) [2]string {
	if named != "" && filepath.IsLocal(named) {
		dir = filepath.Join(s.main, named)
	} else if filepath.Base(dir) == queued {
		dir = filepath.Dir(dir)
	}
	return [2]string{dir, filepath.Join(dir, "df")}
}

// controlFile is what matters of a qf file.
type controlFile struct {
	arrived, tried    mail.Instant
	attempted, notice bool
	pending           []mail.Part
	bodyFolder        string
}

// parseControlFile reads a record a line, each keyed by its first byte. It reports
// false for a file that is cut short or is not a control file.
func parseControlFile(data []byte) (c controlFile, ok bool) {
	// A status before the sender is the message's, and one after it the next recipient's.
	var status, usual string
	for line := range bytes.Lines(data) {
		switch value := bytes.TrimSuffix(line[1:], []byte("\n")); line[0] {
		case 'T':
			c.arrived = mail.Epoch(value)
		case 'K':
			c.tried = mail.Epoch(value)
		case 'N':
			c.attempted = string(value) != "0"
		case 'd':
			c.bodyFolder = string(value)
		case 'M':
			status = string(value)
		case 'S':
			usual, status, c.notice = status, "", slices.Contains([]string{"", "<>", "MAILER-DAEMON"}, string(value))
		case 'R':
			_, recipient, _ := strings.Cut(string(value), ":")
			part := mail.Part{Route: mail.Route{Domain: mail.Domain(recipient)}, Recipients: 1}
			if status = cmp.Or(status, usual); status != "" {
				part.Reason, part.Reply = mail.Classify("", status), mail.Quote(status)
			}
			c.pending, status = append(c.pending, part), ""
		case '.':
			return c, c.arrived != 0
		}
	}
	return c, false
}
