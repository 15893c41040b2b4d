package hub

import "os"

// Lack is what stands between the caches and a whole model.
type Lack struct {
	Damaged []string // files in hamr's cache that fail their checksum
	Bytes   int64    // still to download, as far as that is known
	Offline error    // why they cannot be
}

// Lacks examines the cached files of the model in repo. It changes nothing, and does not use the network.
func (c *Client) Lacks(repo string) Lack {
	lack := Lack{Offline: c.checkOnline()}
	m, _ := c.Known(repo) // else it has no files yet
	for _, f := range m.Files {
		if _, intact := c.find(m, f); intact {
			continue
		}
		lack.Bytes += f.Size
		if _, err := os.Stat(c.ownPath(m, f)); err == nil {
			lack.Damaged = append(lack.Damaged, c.ownPath(m, f))
		}
	}
	return lack
}
