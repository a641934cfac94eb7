// Reads a MariaDB binlog as a replica, and decodes its rows without applying them.
// Usage: decode HOST PORT USER LOG CHANGES, with the password in PASSWORD.
//
// It uses the library's lowest layer, replication, at its defaults: no checksums, and times and decimals as text.
package main

import (
	"context"
	"log"
	"os"
	"strconv"
	"time"

	"github.com/go-mysql-org/go-mysql/mysql"
	"github.com/go-mysql-org/go-mysql/replication"
)

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func main() {
	syncer := replication.NewBinlogSyncer(replication.BinlogSyncerConfig{
		ServerID: 4242,
		Flavor:   mysql.MariaDBFlavor,
		Host:     os.Args[1],
		Port:     uint16(must(strconv.Atoi(os.Args[2]))),
		User:     os.Args[3],
		Password: os.Getenv("PASSWORD"),
	})
	stream := must(syncer.StartSync(mysql.Position{Name: os.Args[4], Pos: 4}))
	deadline, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	for left := must(strconv.Atoi(os.Args[5])); left > 0; {
		event := must(stream.GetEvent(deadline))
		if rows, ok := event.Event.(*replication.RowsEvent); ok {
			if rows.Type() == replication.EnumRowsEventTypeUpdate {
				left -= len(rows.Rows) / 2
			} else {
				left -= len(rows.Rows)
			}
		}
	}
}
