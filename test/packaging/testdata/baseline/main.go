// This program is the library program without kubevet.
package main

import (
	"encoding/json"
	"log"
	"net/http"
	"os"

	appsv1 "k8s.io/api/apps/v1"
)

func main() {
	var deployment appsv1.Deployment
	log.Print(json.NewDecoder(os.Stdin).Decode(&deployment))
	log.Print(deployment.DeepCopyObject())
	log.Fatal(http.ListenAndServe("localhost:0", nil))
}
