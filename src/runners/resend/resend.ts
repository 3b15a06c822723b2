import { resendRunner } from "./resend-runner.js";

export const resend = ({ env }: { env: NodeJS.ProcessEnv }) => resendRunner(env);
