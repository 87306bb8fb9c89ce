package switched

import (
	provegreenFmt "fmt"
	provegreenOs "os"
	provegreenSync "sync"
)

// Tells switched code which variant to run.
var provegreenVariantFileNumber = func() func(int) int {
	var active, variant, records int
	position, err := provegreenOs.ReadFile("POSITION_FILE")
	if err != nil {
		panic(err)
	}
	provegreenFmt.Sscan(string(position), &active, &variant, &records)
	var seen provegreenSync.Map
	return func(site int) int {
		if site == active {
			return variant
		}
		if records == 0 {
			return 0
		}
		if _, isSeen := seen.LoadOrStore(site, true); !isSeen {
			reach, _ := provegreenOs.OpenFile("REACH_FILE", provegreenOs.O_WRONLY|provegreenOs.O_APPEND, 0)
			provegreenFmt.Fprintln(reach, site)
			reach.Close()
		}
		return 0
	}
}()
