:- module(planlog_vocabulary, [vocabulary/2]).
:- encoding(utf8).

/** <module> The paths, commands and branches that policies speak of, and those next to them

A hole in a rule is most often one step from what it names: the folder above, a longer name, an option before the command.
This only guesses where to look. Whatever it gives is judged as any plan is, so a bad guess costs time and nothing else.
*/

:- use_module(library(apply), [exclude/3, foldl/4, maplist/3]).
:- use_module(library(lists), [append/3, last/2, list_to_set/2, member/2]).
:- use_module('../authority/target_words', [option_parts/3, target_words/3]).
:- use_module('../ops', [op_arity/2, op_target/2]).
:- use_module('../policy/mentions').
:- use_module('../policy/paths', [canonical/2, glob_matcher/3]).
:- use_module('../policy/policy', [program_asks/2, program_hides/2, program_rules/2, program_texts/2]).

%!  vocabulary(+Policies:list, -Vocabulary:dict) is det.
%
%   Vocabulary has `paths`, `commands` (lists of words), `options` (of a command, as terms), `branches`, `tags`, `remotes`,
%   `tools` with their `targets`, and `named`, the ops that a policy names. Each list has what the policies say first, and
%   a plain value last. `copies` is `false` if no policy could tell a copy from any other new file.

vocabulary(Policies, Vocabulary) :-
    findall(Seed, ( member(Policy, Policies), seed(Policy, Seed) ), All),
    list_to_set(All, Seeds),
    maplist(gathered(Seeds), [path, command, option, branch, tag, remote, tool, target, op],
            [Paths, Commands, Options, Branches, Tags, Remotes, Tools, Targets, Named]),
    ( member(Any, Policies), minds_reading(Any) -> Copies = true ; Copies = false ),
    Vocabulary = vocabulary{paths: Paths, commands: Commands, options: Options, branches: Branches, tags: Tags,
                            remotes: Remotes, tools: Tools, targets: Targets, named: Named, copies: Copies}.

minds_reading(Policy) :-
    ( program_hides(Policy, [_|_]) ; program_asks(Policy, Asked), memberchk(reads, Asked) ).

gathered(Seeds, Kind, Values) :-
    findall(Value, ( member(Kind-Value, Seeds) ; member(Kind-Seed, Seeds), next_to(Kind, Seed, Value) ; plain(Kind, Value) ), All),
    list_to_set(All, Values).

plain(path, "other").
plain(command, ["true"]).
plain(option, network).
plain(branch, "other").
plain(tag, "v1").
plain(remote, "origin").
plain(tool, "publish").
plain(target, "x").

next_to(path, Path, Parent) :- sub_string(Path, Before, 1, _, "/"), sub_string(Path, 0, Before, _, Parent).
next_to(path, Path, Near) :- Path \== ".", member(End, ["/x", "x"]), string_concat(Path, End, Near).
next_to(branch, Branch, Near) :- member(End, ["/x", "x"]), string_concat(Branch, End, Near).
next_to(target, Target, Near) :- string_concat(Target, "x", Near).
next_to(command, Words, Longer) :- append(Words, ["x"], Longer).
next_to(option, network([Host]), network(Hosts)) :- member(Hosts, [['other.example'], [Host, 'other.example']]).

seed(Policy, path-Path) :-
    program_texts(Policy, Texts),
    member(text(path, Path, _), Texts).
seed(Policy, Seed) :-
    program_hides(Policy, Patterns),
    member(Pattern, Patterns),
    path_seed(Pattern, Seed).
seed(Policy, Seed) :-
    program_rules(Policy, Rules),
    mentioned_fact(Rules, Fact),
    fact_seed(Fact, Seed).

fact_seed(step(_, Name), op-Op) :- string(Name), atom_string(Op, Name).
fact_seed(reads(_, Text), Seed) :- path_seed(Text, Seed).
fact_seed(writes(_, Text), Seed) :- path_seed(Text, Seed).
fact_seed(changes(_, Text), Seed) :- path_seed(Text, Seed).
fact_seed(passed_on(_, Text), Seed) :- line_seed(run, Text, Seed).
fact_seed(words(_, Written), Seed) :- word_samples(Written, Words), words_seed(any, Words, Seed).
fact_seed(host(_, Written), option-network([Host])) :- word_samples([Written], [Text]), atom_string(Host, Text).
fact_seed(option(_, Name), option-Option) :- option_term(Name, "x", Option).
fact_seed(option(_, Name, Value), option-Option) :- word_samples([Value], [Text]), option_term(Name, Text, Option).
fact_seed(effect(_, open, Text), Seed) :-
    !,
    ( line_seed(any, Text, Seed) ; string(Text), \+ sub_string(Text, _, _, _, " "), path_seed(Text, Seed) ).
fact_seed(effect(_, Name, Text), Seed) :-
    atom_string(Op, Name),
    (   op_arity(Op, _)
    ->  ( Seed = op-Op ; ( op_target(Op, path) -> path_seed(Text, Seed) ; line_seed(Op, Text, Seed) ) )
    ;   ( Seed = tool-Name ; sample(Text, Target), Seed = target-Target )
    ).

path_seed(Text, path-Path) :-
    sample(Text, Sample),
    canonical(Sample, Path).

% The text is a command's or a sync's target, or the start of one. A star in front most often leaves room for options.
line_seed(Op, Text, Seed) :-
    string(Text),
    ( string_concat("*", Bare, Text) -> true ; Bare = Text ),
    sample(Bare, Sample),
    once(( member(End, ["", "x", "] x", "'"]), string_concat(Sample, End, Target), target_words(Target, Options, Words) )),
    (   member(Written, Options), option_parts(Written, Name, Value), option_term(Name, Value, Option), Seed = option-Option
    ;   exclude(==(""), Words, Filled), words_seed(Op, Filled, Seed)
    ).

words_seed(Op, [First|Words], Seed) :-
    (   Op \== run, memberchk(First, ["push", "pull", "fetch"])
    ->  ( Words = [Remote|_], Remote \== "x", Seed = remote-Remote ; Words = [_, Ref|_], ref_seed(Ref, Seed) )
    ;   Op == sync_remote
    ->  last([First|Words], Ref), ref_seed(Ref, Seed)
    ;   Seed = command-[First|Words]
    ).

ref_seed(Ref, Seed) :-
    ( string_concat("refs/tags/", Tag, Ref) -> Seed = tag-Tag ; Ref \== "x", Seed = branch-Ref ).

option_term("network", Hosts, Option) :- ( memberchk(Hosts, [none, "x"]) -> Option = network ; atom_string(Host, Hosts), Option = network([Host]) ).
option_term("cwd", Path, cwd(Path)) :- string(Path).
option_term("write", Path, write(Path)) :- string(Path).
option_term("env", Setting, env(Name, Value)) :-
    string(Setting),
    option_parts(Setting, Name, Given),
    ( Given == none -> Value = "x" ; Value = Given ).

% What a rule leaves open is a plain word, or the end of the list.
word_samples(open, []).
word_samples(Text, [Word]) :- sample(Text, Word).
word_samples([], []).
word_samples([Item|Items], [Word|Words]) :-
    ( Item == open -> Word = "x" ; sample(Item, Word) ),
    word_samples(Items, Words).

% A text that matches the pattern, for each of its alternatives. A prefix such as "[hooks] " is no pattern.
sample(Text, Sample) :-
    string(Text),
    (   split_string(Text, "*?{", "", [_])
    ->  Sample = Text
    ;   glob_matcher(text, Text, _-Choices),
        member(Tokens, Choices),
        foldl(token_codes, Tokens, Codes, []),
        string_codes(Sample, Codes)
    ).

token_codes(code(Code)) --> [Code].
token_codes(one_of([Code-_|_])) --> [Code].
token_codes(none_of(_)) --> "_".
token_codes(any) --> "x".
token_codes(star) --> "x".
