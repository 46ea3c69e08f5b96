package glue

import (
	"cmp"
	"context"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/glue"
	"github.com/aws/aws-sdk-go-v2/service/glue/types"

	"github.com/lakeprof/lakeprof/catalog"
	"github.com/lakeprof/lakeprof/catalog/internal/awscall"
)

// aliasOf names the table that a resource link leads to, whether the table or its database is the link.
func (c *client) aliasOf(ctx context.Context, name catalog.Name, table *types.Table) (string, error) {
	if target := table.TargetTable; target != nil {
		return c.targetName(table.CatalogId, target.Region, target.CatalogId, target.DatabaseName, target.Name), nil
	}
	link := c.databaseLink(ctx, name.Namespace[0])
	if link == "" {
		return "", ctx.Err()
	}
	return link + "." + catalog.JoinName(name.Table), nil
}

// databaseLink returns the name of the database that this one links to, if it is known to.
func (c *client) databaseLink(ctx context.Context, name string) string {
	if link, known := c.links.Load(name); known {
		return link.(string)
	}
	reply, err := call(ctx, c, c.api.GetDatabase, &glue.GetDatabaseInput{CatalogId: c.id, Name: &name})
	if err != nil {
		if awscall.Forbidden(err) {
			c.links.Store(name, "")
		}
		return ""
	}
	return c.rememberLink(name, reply.Database)
}

func (c *client) rememberLink(name string, database *types.Database) string {
	var link string
	if database != nil && database.TargetDatabase != nil {
		target := database.TargetDatabase
		link = c.targetName(database.CatalogId, target.Region, target.CatalogId, target.DatabaseName)
	}
	c.links.Store(name, link)
	return link
}

// targetName spells a link's target as database.table. One in another catalog or
// region gets the prefix glue://region/catalog/.
func (c *client) targetName(ownID, region, id *string, parts ...*string) string {
	name := catalog.JoinName(aws.ToStringSlice(parts)...)
	own := cmp.Or(aws.ToString(ownID), aws.ToString(c.id))
	targetRegion, targetID := cmp.Or(aws.ToString(region), c.region), cmp.Or(aws.ToString(id), own)
	if targetRegion == c.region && targetID == own {
		return name
	}
	return "glue://" + targetRegion + "/" + targetID + "/" + name
}
