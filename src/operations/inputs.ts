/** Fields that the inputs of several operations share. */
import * as z from "zod";

const NOT_WHOLE = "it must be a whole number, from 0";

export const wholeNumber = z.int(NOT_WHOLE).min(0, NOT_WHOLE);
export const portNumber = z.int().min(0).max(65_535);

/** `session` is a selector: an id or its unique prefix, a trace id, `latest`, `latest-fork` or a path. */
export const sessionInput = z.object({ session: z.string() });

/** A step is chosen by its number, or by the name of the site that made it. */
export const stepInput = sessionInput.extend({ step: wholeNumber.optional(), site: z.string().optional() });
