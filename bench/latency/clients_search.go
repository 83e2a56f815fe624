// The Go side of clients.py: for each list of texts, the milliseconds that their searches took.
package main

import (
	"context"
	"encoding/json"
	"log"
	"os"
	"time"

	"memgrpc"
)

func main() {
	client, err := memgrpc.Connect(memgrpc.Options{})
	if err != nil {
		log.Fatal(err)
	}
	scope := client.Scope(memgrpc.ScopeID{UserID: "sentences", ModelID: "bench"})
	input, output := json.NewDecoder(os.Stdin), json.NewEncoder(os.Stdout)
	for texts := []string{}; input.Decode(&texts) == nil; {
		var times []float64
		for _, text := range texts {
			began := time.Now()
			found, err := scope.Search(context.Background(), memgrpc.Query{Text: text})
			var contents []string
			for _, hit := range found.Hits {
				contents = append(contents, hit.Content)
			}
			times = append(times, time.Since(began).Seconds()*1000)
			if len(contents) != 10 {
				log.Fatalf("%d hits: %v", len(contents), err)
			}
		}
		output.Encode(times)
	}
}
