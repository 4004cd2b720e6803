// Prints zod4.json, or with the argument 3 zod3.json, as the MCP SDK makes them.
import { z as z3 } from "zod/v3";
import { z as z4 } from "zod/v4";
import { zodToJsonSchema } from "zod-to-json-schema";

const old = process.argv[2] === "3";
const z = old ? z3 : z4;
const person = z.object({ email: z.string().email(), age: z.number().int().min(0).optional().describe("In years") });
const filter = z.lazy(() => z.union([z.object({ op: z.literal("eq"), value: z.string().nullable() }), z.object({ op: z.literal("and"), of: z.array(filter) })]));
const args = z.object({
  author: person,
  readers: z.array(person).min(1),
  filter,
  range: z.tuple([z.number(), z.string()]).rest(z.boolean()),
  labels: z.record(z.string(), z.enum(["a", "b"])),
  both: z.intersection(z.object({ x: z.number() }), z.record(z.string(), z.number())),
  since: z.string().datetime().optional(),
});
console.log(JSON.stringify(old ? zodToJsonSchema(args) : z.toJSONSchema(args, { io: "input" })));
