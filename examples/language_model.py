"""Grade a small language model on 200 positions. Needs `pip install transformers torch`."""

from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

from mancala_agents import evaluate, text_agent

NAME = "google/flan-t5-small"


def main(sample):
    tokenizer = AutoTokenizer.from_pretrained(NAME)
    network = AutoModelForSeq2SeqLM.from_pretrained(NAME)

    def model(prompt):
        tokens = network.generate(**tokenizer(prompt, return_tensors="pt"), max_new_tokens=8)
        reply = tokenizer.decode(tokens[0], skip_special_tokens=True).strip()
        # This model's vocabulary has no backslash or braces, so a bare number is boxed for it.
        return f"\\boxed{{{reply}}}" if reply.isdecimal() else reply

    agent = text_agent(model, at_once=1)  # One call already keeps the cores busy.
    grade = evaluate({NAME: agent}, games=0, sample=sample, moves_out="moves.csv").grade
    print("outcome kept:", grade.overall.outcome_kept.show())
    print("regret:", grade.overall.regret.show(".2f"))
    print("illegal:", grade.illegal.show())
    return grade


if __name__ == "__main__":
    main(sample=200)
