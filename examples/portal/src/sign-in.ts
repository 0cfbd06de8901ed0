import { readFileSync } from "node:fs";
import { createLocalJWKSet, createRemoteJWKSet, errors, jwtVerify } from "jose";
import type { Person } from "./tenantry.js";

export interface SignIn {
  issuer: string;
  audience: string;
  /** The issuer's key set: a URL or a file. */
  keys: string;
  /** The claim that holds a person's name: the same as Tenantry's `auth.subjectClaim`. */
  claim: string;
}

/** Finds the person in the token that the browser, or a sign-in proxy before the portal, sends. */
export function recognizer({ issuer, audience, keys, claim }: SignIn): (token: string) => Promise<Person | undefined> {
  const keySet = /^https?:/.test(keys)
    ? createRemoteJWKSet(new URL(keys))
    : createLocalJWKSet(JSON.parse(readFileSync(keys, "utf8")));
  return async (token) => {
    try {
      const { payload } = await jwtVerify(token, keySet, { issuer, audience, requiredClaims: ["exp"] });
      const name = payload[claim];
      if (typeof name !== "string" || (claim === "email" && payload.email_verified === false)) return undefined;
      return { name, groups: [payload.groups].flat().filter((group) => typeof group === "string") };
    } catch (error) {
      if (error instanceof errors.JOSEError && !(error instanceof errors.JWKSTimeout)) return undefined;
      throw error;
    }
  };
}
