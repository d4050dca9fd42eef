package crdschema

import (
	"regexp"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/kubevet/kubevet/internal/fieldpath"
)

var (
	storageClassName = regexp.MustCompile(`(?i)storage[_-]?class([_-]?name)?$`)
	// shortClassName is a storage class only in an object whose name matches volumeName.
	shortClassName = regexp.MustCompile(`^class(Name)?$`)
	volumeName     = regexp.MustCompile(`(?i)(storage|volumes?|disks?|persistence|pvcs?|claims?)(Spec|Config)?$`)

	// These recognize the storage classes of object stores and cloud resources, which name no StorageClass.
	objectStoreName        = regexp.MustCompile(`(?i)s3|^(gcs|oss|cos|azure|azblob)$|bucket|blob|transition|lifecycle|objectStor|^(for|init)Provider$`)
	objectStoreSettingName = regexp.MustCompile(`(?i)bucket(Name)?$|^(container|endpoint(Url)?|region|acl|storageAccount)$`)
	objectStoreDescription = regexp.MustCompile(`(?i)\bS3\b|bucket|glacier|nearline|object stor`)
	claimDescription       = regexp.MustCompile(`(?i)volume|\bPVC?s?\b`)
)

// FindStorageClasses returns the sorted names of the properties that name a StorageClass in the object s at path.
func (s *Schema) FindStorageClasses(path fieldpath.Pattern) []string {
	var names []string
	isVolume := volumeName.MatchString(getLastName(path))
	for name, property := range s.Properties {
		if property.Type == String && (storageClassName.MatchString(name) || isVolume && shortClassName.MatchString(name)) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	if len(names) == 0 || s.isClaimSpec() {
		return names
	}
	isObjectStore := !s.hasPodSettings() &&
		(s.hasPropertyMatching(objectStoreSettingName) || !isVolume && slices.ContainsFunc(path, objectStoreName.MatchString))
	return slices.DeleteFunc(names, func(name string) bool {
		property := s.Properties[name]
		if slices.ContainsFunc(property.Enum, isInvalidClassName) {
			return true
		}
		// No object store's API uses Kubernetes' own field name.
		return name != "storageClassName" && !claimDescription.MatchString(property.Description) &&
			(isObjectStore || objectStoreName.MatchString(name) || objectStoreDescription.MatchString(property.Description))
	})
}

func isInvalidClassName(name string) bool {
	return name != "" && len(validation.IsDNS1123Subdomain(name)) > 0
}

func (s *Schema) isClaimSpec() bool {
	return s.HasProperty("accessModes") || s.HasProperty("accessMode") || s.HasProperty("volumeMode")
}

// IsClaimTemplates reports whether the property name, with the schema s, is a StatefulSet's list of claims.
func (s *Schema) IsClaimTemplates(name string) bool {
	return name == "volumeClaimTemplates" && s.Find(fieldpath.EachItem, "spec", "storageClassName").HasType(String)
}

// FindOpaqueClass returns the path of the class below s, the schema at path, if s is opaque and is named as a claim
// template or a list of them is. Otherwise it returns nil.
func (s *Schema) FindOpaqueClass(path fieldpath.Pattern) fieldpath.Pattern {
	name := getLastName(path)
	if !s.IsOpaque() || name != "volumeClaimTemplate" && name != "volumeClaimTemplates" {
		return nil
	}
	class := fieldpath.Pattern{"spec", "storageClassName"}
	if path[len(path)-1] == "volumeClaimTemplates" {
		class = slices.Insert(class, 0, fieldpath.EachItem)
	}
	if s.Find(class...) == nil {
		return nil
	}
	return class
}
