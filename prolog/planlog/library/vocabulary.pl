:- module(planlog_vocabulary, [vocabulary/2]).
:- encoding(utf8).

/** <module> The paths, commands and branches that policies speak of, and those next to them

A hole in a rule is most often one step from what it names: the folder above, a longer name, an option before the command.
This only guesses where to look. Whatever it gives is judged as any plan is, so a bad guess costs time and nothing else.
*/

:- use_module(library(apply), [exclude/3, foldl/4, maplist/3]).
:- use_module(library(lists), [append/3, list_to_set/2, member/2]).
:- use_module(library(occurs), [sub_term/2]).
:- use_module('../authority/target_words', [option_parts/3, target_words/3]).
:- use_module('../ops', [op_arity/2]).
:- use_module('../policy/language', [entry/3]).
:- use_module('../policy/paths', [canonical/2, glob_matcher/3]).
:- use_module('../policy/policy', [program_asks/2, program_rules/2, program_texts/2]).

%!  vocabulary(+Policies:list, -Vocabulary:dict) is det.
%
%   Vocabulary has `paths`, `commands` (lists of words), `options` (of a command, as terms), `branches`, `remotes`, `tools`
%   and `named`, the ops that a policy names. Each list has what the policies say first, and a plain value last.

vocabulary(Policies, Vocabulary) :-
    findall(Seed, ( member(Policy, Policies), seed(Policy, Seed) ), Seeds),
    maplist(gathered(Seeds), [path, command, option, branch, remote, tool, op],
            [Paths, Commands, Options, Branches, Remotes, Tools, Named]),
    Vocabulary = vocabulary{paths: Paths, commands: Commands, options: Options, branches: Branches, remotes: Remotes,
                            tools: Tools, named: Named}.

gathered(Seeds, Kind, Values) :-
    findall(Value, ( member(Kind-Value, Seeds) ; member(Kind-Seed, Seeds), next_to(Kind, Seed, Value) ; plain(Kind, Value) ), All),
    list_to_set(All, Values).

plain(path, "other").
plain(command, ["true"]).
plain(option, network).
plain(branch, "other").
plain(remote, "origin").
plain(tool, "publish").

next_to(path, Path, Parent) :- sub_string(Path, Before, 1, _, "/"), sub_string(Path, 0, Before, _, Parent).
next_to(path, Path, Near) :- Path \== ".", member(End, ["/x", "x"]), string_concat(Path, End, Near).
next_to(branch, Branch, Near) :- member(End, ["/x", "x"]), string_concat(Branch, End, Near).
next_to(command, Words, Longer) :- append(Words, ["x"], Longer).

seed(Policy, Seed) :-
    program_rules(Policy, Rules),
    member(rule(_, Head, Body), Rules),
    compound_name_arity(Head, Name, _),
    \+ entry(Name, example, _),
    ( Name == deny -> Said = Body ; Said = Head-Body ),
    (   sub_term(Part, Said), compound(Part), Part = fact(Fact), fact_seed(Fact, Seed)
    ;   free_text(Said, Text), text_seed(Policy, Text, Seed)
    ).

fact_seed(effect(_, Name, _), tool-Name) :- string(Name), \+ is_op(Name).
fact_seed(option(_, Name), option-Option) :- string(Name), option_term(Name, "x", Option).
fact_seed(option(_, Name, Value), option-Option) :- string(Name), filled(Value, Text), option_term(Name, Text, Option).
fact_seed(words(_, Written), Seed) :- filled(Written, Words), is_list(Words), words_seed(Words, Seed).

% The texts that fact_seed/2 does not read.
free_text(Term, Text) :-
    (   string(Term) -> Text = Term
    ;   compound(Term),
        (   Term = fact(Fact), Fact = effect(_, Name, Target), string(Name) -> ( is_op(Name), Text = Name ; free_text(Target, Text) )
        ;   Term = fact(Fact), functor(Fact, Goal, _), memberchk(Goal, [option, words, op_route]) -> fail
        ;   arg(_, Term, Inner), free_text(Inner, Text)
        )
    ).

text_seed(Policy, Text, Seed) :-
    program_texts(Policy, Texts),
    once(( member(text(Kind, Text, _), Texts), Kind \== other ; Kind = other )),
    (   Kind == path -> Seed = path-Text
    ;   Kind == other, is_op(Text) -> atom_string(Op, Text), Seed = op-Op
    ;   \+ number_string(_, Text),
        sample(Text, Sample),
        sample_seed(Kind, Policy, Sample, Seed)
    ).

sample_seed(Kind, Policy, Sample, Seed) :-
    (   sub_string(Sample, _, _, _, " ")
    ->  once(( member(End, ["", "x", "] x", "'"]), string_concat(Sample, End, Target), target_words(Target, Options, Words) )),
        (   member(Written, Options), option_parts(Written, Name, Value), option_term(Name, Value, Option), Seed = option-Option
        ;   exclude(==(""), Words, Filled), words_seed(Filled, Seed)
        )
    ;   Kind == other, canonical(Sample, Path), Seed = path-Path
    ;   program_asks(Policy, Asked),
        ( Kind == target ; memberchk(prefix, Asked), names_op(Policy, "run") ),
        (   words_seed([Sample], Seed)
        ;   memberchk(words, Asked), Seed = branch-Sample
        ;   memberchk(host, Asked), Seed = option-network([Sample])
        )
    ).

words_seed([Verb|Words], Seed) :-
    (   memberchk(Verb, ["push", "pull", "fetch"])
    ->  ( Words = [Remote|_], Remote \== "x", Seed = remote-Remote ; Words = [_, Branch|_], Seed = branch-Branch )
    ;   Seed = command-[Verb|Words]
    ).

option_term("network", Hosts, Option) :- ( memberchk(Hosts, [none, "x"]) -> Option = network ; Option = network([Hosts]) ).
option_term("cwd", Path, cwd(Path)) :- string(Path).
option_term("write", Path, write(Path)) :- string(Path).
option_term("env", Setting, env(Name, Value)) :-
    string(Setting),
    option_parts(Setting, Name, Given),
    ( Given == none -> Value = "x" ; Value = Given ).

is_op(Text) :-
    op_arity(Op, _),
    atom_string(Op, Text),
    !.

names_op(Policy, Op) :-
    program_texts(Policy, Texts),
    memberchk(text(_, Op, _), Texts).

% What a rule leaves open is a plain word, or the end of the list.
filled(Open, "x") :- var(Open), !.
filled([Item|Rest], [Word|Words]) :- !, filled(Item, Word), ( var(Rest) -> Words = [] ; filled(Rest, Words) ).
filled(Text, Text).

% A text that matches the pattern, for each of its alternatives. A prefix such as "[hooks] " is no pattern.
sample(Text, Sample) :-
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
