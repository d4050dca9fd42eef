// This program checks a Deployment and serves both webhooks, so that the linker keeps every rule.
package main

import (
	"context"
	"encoding/json"
	"log"
	"net/http"
	"os"

	appsv1 "k8s.io/api/apps/v1"

	"github.com/kubevet/kubevet/validate"
)

func main() {
	var deployment appsv1.Deployment
	log.Print(json.NewDecoder(os.Stdin).Decode(&deployment))
	policy, err := validate.ParsePolicy([]byte(os.Getenv("POLICY")))
	if err != nil {
		log.Fatal(err)
	}
	validator, err := validate.New(policy)
	if err != nil {
		log.Fatal(err)
	}
	log.Print(validator.Check(context.Background(), &deployment))
	http.Handle("/admit", validator.AdmitHandler())
	http.Handle("/mutate", validator.MutateHandler())
	log.Fatal(http.ListenAndServe("localhost:0", nil))
}
