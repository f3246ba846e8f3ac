// @ts-check
// /order posts a button, the button opens a modal, and the modal posts the order.
import { App } from "@slack/bolt";

const app = new App({
  socketMode: true,
  appToken: process.env.SLACK_APP_TOKEN,
  token: process.env.SLACK_BOT_TOKEN,
  clientOptions: { slackApiUrl: process.env.SLACK_API_URL },
});

/** @type {(text: string) => {type: "plain_text", text: string}} */
const plain = (text) => ({ type: "plain_text", text });

app.command("/order", async ({ ack, command, respond }) => {
  await ack();
  await respond({
    text: "How many?",
    blocks: [
      {
        type: "section",
        text: plain(`How many ${command.text}?`),
        accessory: { type: "button", action_id: "choose", text: plain("Choose"), value: command.text },
      },
    ],
  });
});

app.action("choose", async ({ ack, action, body, client, respond }) => {
  await ack();
  if (body.type !== "block_actions" || action.type !== "button") return;
  await client.views.open({
    trigger_id: body.trigger_id,
    view: {
      type: "modal",
      callback_id: "order",
      private_metadata: JSON.stringify({ channel: body.channel?.id, item: action.value }),
      title: plain("Order"),
      submit: plain("Send"),
      blocks: [{ type: "input", block_id: "count", label: plain("Count"), element: { type: "plain_text_input", action_id: "value" } }],
    },
  });
  await respond({ replace_original: true, text: "Choosing…" });
});

app.view("order", async ({ ack, body, client, view }) => {
  const count = Number(view.state.values.count.value.value);
  if (!Number.isInteger(count)) {
    await ack({ response_action: "errors", errors: { count: "Enter a whole number." } });
    return;
  }
  await ack();
  /** @type {{channel: string, item: string}} */
  const { channel, item } = JSON.parse(view.private_metadata);
  await client.chat.postMessage({ channel, text: `<@${body.user.id}> ordered ${count} ${item}` });
});

app.event("app_mention", async ({ event, say }) => {
  await say({ text: "At your service", thread_ts: event.ts });
});

await app.start();
